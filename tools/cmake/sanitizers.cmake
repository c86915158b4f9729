if(GRIDKILN_SANITIZE STREQUAL "address")
  # GCC leaves conversions of floats that do not fit out of "undefined".
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_definitions(GK_CHECKS_ADDRESSES)
else()
  set(sanitizers -fsanitize=${GRIDKILN_SANITIZE})
endif()
# The library that the crash tests preload is called while the sanitizer is still starting.
set(sanitizers "$<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>>:${sanitizers}>")
# -Og compiles in half the time of -O1, and -g1 is enough for the lines of a stack trace.
add_compile_options("${sanitizers}" -Og -g1 -fno-omit-frame-pointer)
# The kernels' unrolled loops would take minutes with a copy for each vector width, none of which vectorises here.
set(for_kernels "-Dtarget_clones(...)=" -fno-sanitize-address-use-after-scope)
add_compile_options("$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,gridkiln_kernels>:${for_kernels}>")
add_link_options("${sanitizers}")
