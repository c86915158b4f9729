# The checkers that tools/lint installs. Debian's clang-tidy is too old for the headers in use.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1.0
  - clang=22.1.0  # clang-tidy's built-in headers
  - ruff=0.16.9
  - mypy=1.20.0
  - numpy=2.5.4  # type stubs
  - shellcheck
