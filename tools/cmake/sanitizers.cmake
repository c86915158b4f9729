if(GRIDKILN_SANITIZE STREQUAL "address")
  # GCC leaves conversions of floats that do not fit out of "undefined".
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
else()
  set(sanitizers -fsanitize=${GRIDKILN_SANITIZE})
endif()
# The library that the crash tests preload is called while the sanitizer is still starting.
set(sanitizers "$<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>>:${sanitizers}>")
# -Og compiles in half the time of -O1, and -g1 is enough for the lines of a stack trace.
add_compile_options("${sanitizers}" -Og -g1 -fno-omit-frame-pointer)
add_link_options("${sanitizers}")
