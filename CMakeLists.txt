cmake_minimum_required(VERSION 3.24)
project(pyrecipe LANGUAGES CXX)

set(PYRECIPE_CUDA AUTO CACHE STRING "Build the CUDA kernels: AUTO (where nvcc is found), ON or OFF")
option(PYRECIPE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(PYRECIPE_WERROR "Treat compiler warnings as errors" OFF)

if(MSVC)
  message(FATAL_ERROR "pyrecipe's kernels need GCC 12 or Clang 12. On Windows, use WSL.")
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${PYRECIPE_WERROR})

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(OpenMP COMPONENTS CXX)

# The modules are installed beside the package, not in it, so that Python started in a checkout,
# where the source folder hides the installed package, still finds them.
#
# Each instruction set gets a module of its own. In a shared one, the linker could hand the AVX-512
# copy of an inline function to code that runs on every processor.
function(add_cpu_module name)
  set(target _pyrecipe_cpu_${name})
  pybind11_add_module(${target} NO_EXTRAS csrc/cpu/module.cpp)
  target_compile_definitions(${target} PRIVATE PYRECIPE_MODULE=${target})
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -ffp-contract=fast -fno-math-errno -fno-trapping-math -fno-strict-aliasing ${ARGN})
  if(OpenMP_CXX_FOUND)
    target_link_libraries(${target} PRIVATE OpenMP::OpenMP_CXX)
  else()
    target_compile_options(${target} PRIVATE -fopenmp-simd -Wno-unknown-pragmas -Wno-unused-parameter)
  endif()
  if(PYRECIPE_SANITIZE)
    # -Og compiles in two thirds of the time of -O1, and the tests run as fast.
    target_compile_options(${target} PRIVATE
      -Og -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_link_options(${target} PRIVATE -fsanitize=address,undefined)
  endif()
  install(TARGETS ${target} LIBRARY DESTINATION .)
endfunction()

add_cpu_module(baseline)  # SSE2 on x86-64, NEON on Arm.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_cpu_module(avx2 -mavx2 -mfma)
  add_cpu_module(avx512 -mavx2 -mfma -mavx512f -mavx512bw)
  add_cpu_module(avx512vnni -mavx2 -mfma -mavx512f -mavx512bw -mavx512vnni)
endif()

if(NOT PYRECIPE_CUDA MATCHES "^(AUTO|ON|OFF)$")
  message(FATAL_ERROR "PYRECIPE_CUDA must be AUTO, ON or OFF, not '${PYRECIPE_CUDA}'")
endif()

if(NOT PYRECIPE_CUDA STREQUAL "OFF")
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    # sm_80 code also runs on 8.6 and 8.9. Newer cards compile sm_90's PTX when it is first loaded.
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
    endif()
    enable_language(CUDA)
  endif()
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
    file(GLOB cuda_kernels CONFIGURE_DEPENDS csrc/cuda/*.cu)
    pybind11_add_module(_pyrecipe_cuda NO_EXTRAS csrc/cuda/module.cpp ${cuda_kernels})
    list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
    target_compile_definitions(_pyrecipe_cuda PRIVATE
      PYRECIPE_MODULE=_pyrecipe_cuda PYRECIPE_ARCHITECTURES="${architectures}")
    target_include_directories(_pyrecipe_cuda PRIVATE csrc/cuda)
    target_include_directories(_pyrecipe_cuda SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
    target_compile_options(_pyrecipe_cuda PRIVATE
      $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo -Xptxas=--warn-on-spills,--warn-on-local-memory-usage>)
    set_target_properties(_pyrecipe_cuda PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Static)
    install(TARGETS _pyrecipe_cuda LIBRARY DESTINATION .)
  elseif(PYRECIPE_CUDA STREQUAL "ON")
    message(FATAL_ERROR "PYRECIPE_CUDA is ON, but no working nvcc of CUDA 12 or later was found. "
      "Put it on PATH, or name it in CUDACXX.")
  else()
    message(STATUS "No working nvcc of CUDA 12 or later: building the CPU kernels only")
  endif()
endif()
