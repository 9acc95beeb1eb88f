# The CUDA module, from its real sources, for a host. See device.h.
cmake_minimum_required(VERSION 3.24)
project(pyrecipe_emulator LANGUAGES CXX)

set(SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/../../../csrc CACHE PATH "csrc, or a copy with a fault")
set(SANITIZER address,undefined CACHE STRING "As -fsanitize takes it")
set(ARCH 900 CACHE STRING "The __CUDA_ARCH__ to follow")

set(CMAKE_CXX_STANDARD 17)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB kernels ${SOURCES}/cuda/*.cu)
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS
  "-O1;-g1;-fsanitize=${SANITIZER};-fno-sanitize-recover=all")
set_source_files_properties(cublas.cpp device.cpp races.cpp tensor_cores.cpp PROPERTIES COMPILE_OPTIONS -O2)

pybind11_add_module(_pyrecipe_cuda NO_EXTRAS
  ${SOURCES}/cuda/module.cpp ${kernels} cublas.cpp device.cpp races.cpp tensor_cores.cpp)
target_include_directories(_pyrecipe_cuda PRIVATE .)
target_compile_definitions(_pyrecipe_cuda PRIVATE
  PYRECIPE_MODULE=_pyrecipe_cuda PYRECIPE_ARCHITECTURES="emulator" PYRECIPE_ARCH=${ARCH})
target_compile_options(_pyrecipe_cuda PRIVATE -Wall -Wno-unknown-pragmas -fno-strict-aliasing)
if(NOT SANITIZER STREQUAL thread)
  target_link_options(_pyrecipe_cuda PRIVATE -fsanitize=${SANITIZER})
endif()
