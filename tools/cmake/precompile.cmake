# Parsing the standard library's headers is a large part of compiling a small file. A compiler cache does
# better without this.
function(precompile_standard_headers target)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    target_precompile_headers(${target} PRIVATE
        <algorithm> <array> <atomic> <charconv> <chrono> <cmath> <filesystem> <functional> <future> <map> <memory>
        <mutex> <optional> <set> <span> <string> <unordered_map> <variant> <vector>)
    # With a precompiled <string>, GCC 14 takes the move of a long string for a copy out of a short one.
    target_compile_options(${target} PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-Wno-array-bounds;-Wno-stringop-overread>")
  endif()
endfunction()
