# The CUDA module, from its real sources, for a host. See device.h.
cmake_minimum_required(VERSION 3.24)
project(pyrecipe_emulator LANGUAGES CXX)

set(SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/../../../csrc CACHE PATH "csrc, or a copy with a fault")
set(SANITIZER address,undefined CACHE STRING "As -fsanitize takes it")
set(ARCH 900 CACHE STRING "The __CUDA_ARCH__ to follow")

set(CMAKE_CXX_STANDARD 17)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
include_directories(.)
add_compile_options(-Wall -Wno-unknown-pragmas -fno-strict-aliasing)

# Each object library is named by the options that it depends on. So a folder that is configured
# again with other options keeps its objects, and compiles only what differs.
add_library(host OBJECT ${SOURCES}/cuda/module.cpp cublas.cpp device.cpp races.cpp tensor_cores.cpp)
set_source_files_properties(cublas.cpp device.cpp races.cpp tensor_cores.cpp PROPERTIES COMPILE_OPTIONS -O2)
target_compile_definitions(host PRIVATE PYRECIPE_MODULE=_pyrecipe_cuda PYRECIPE_ARCHITECTURES="emulator")
target_link_libraries(host PRIVATE pybind11::module)

pybind11_add_module(_pyrecipe_cuda NO_EXTRAS $<TARGET_OBJECTS:host>)
if(NOT SANITIZER STREQUAL thread)
  target_link_options(_pyrecipe_cuda PRIVATE -fsanitize=${SANITIZER})
endif()

function(add_kernels name)
  string(MAKE_C_IDENTIFIER ${name} target)
  add_library(${target} OBJECT ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
  target_compile_options(${target} PRIVATE -O1 -g1 -fsanitize=${SANITIZER} -fno-sanitize-recover=all)
  target_link_libraries(_pyrecipe_cuda PRIVATE ${target})
endfunction()

file(GLOB kernels ${SOURCES}/cuda/*.cu)
set(on_tensor_cores ${SOURCES}/cuda/persistent.cu ${SOURCES}/cuda/block.cu)
list(REMOVE_ITEM kernels ${on_tensor_cores})
add_kernels(${SANITIZER}_${ARCH} ${on_tensor_cores})
add_kernels(${SANITIZER} ${kernels})
set_source_files_properties(${on_tensor_cores} PROPERTIES COMPILE_DEFINITIONS PYRECIPE_ARCH=${ARCH})
