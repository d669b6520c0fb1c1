cmake_minimum_required(VERSION 3.21)
project(vkrefit VERSION 0.2.0 LANGUAGES C CXX) # C++ only to link SPIRV-Tools

option(VKREFIT_WERROR "Treat warnings as errors" OFF)
option(VKREFIT_TESTS "Build the tests" OFF)
set(VKREFIT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 VKREFIT_VERSION="${PROJECT_VERSION}")
# Constant folding and the simulators need each float operation rounded as it is written.
add_compile_options(-Wall -Wextra -Wshadow -Wmissing-prototypes -Wvla -ffp-contract=off)
if(VKREFIT_WERROR)
  add_compile_options(-Werror)
endif()
if(VKREFIT_SANITIZE)
  add_compile_options(-fsanitize=${VKREFIT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${VKREFIT_SANITIZE})
endif()

include(GNUInstallDirs)
include(cmake/architecture.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(compiler)
add_subdirectory(compiler/record)
add_subdirectory(drivers)
add_subdirectory(tool)
add_subdirectory(layer)
include(cmake/packaging.cmake)

if(VKREFIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
