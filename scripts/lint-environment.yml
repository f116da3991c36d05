# The linters have an environment of their own, because their LLVM differs from the one Qt needs.
name: kernelpad-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools 22.*
  - clang 22.*
  - compiler-rt 22.*
