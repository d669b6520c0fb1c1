find_library(CMOCKA_LIBRARY cmocka REQUIRED)
find_program(GLSLANG glslangValidator REQUIRED)
set(VKREFIT_GLSL_CACHE ${CMAKE_CURRENT_BINARY_DIR}/glsl CACHE PATH "Where tests keep compiled GLSL")
file(MAKE_DIRECTORY ${VKREFIT_GLSL_CACHE})

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
# The library hides its own copy, and tests need the assembler.
add_library(spirv_tools STATIC IMPORTED)
set_target_properties(spirv_tools PROPERTIES
  IMPORTED_LOCATION ${SPIRV_TOOLS_LIBRARY}
  IMPORTED_LINK_INTERFACE_LANGUAGES CXX)

add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_support PRIVATE GLSLANG="${GLSLANG}" GLSL_CACHE="${VKREFIT_GLSL_CACHE}")
target_link_libraries(test_support PUBLIC vkrefit_compiler spirv_tools ${CMOCKA_LIBRARY})

# vkrefit_add_command_test(NAME COMMAND...): exit status 77 means skipped.
function(vkrefit_add_command_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

# vkrefit_add_test(NAME SOURCE... [LIBRARIES LIBRARY...]): one cmocka program.
function(vkrefit_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LIBRARIES)
  add_executable(test_${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(test_${name} PRIVATE ${arg_LIBRARIES} test_support)
  vkrefit_add_command_test(${name} test_${name})
endfunction()

# vkrefit_add_fuzzer(NAME LIBRARY): the libFuzzer target in fuzz_NAME.c. Outside a fuzzing build it is only
# compiled, so that it cannot rot.
function(vkrefit_add_fuzzer name library)
  if(VKREFIT_SANITIZE MATCHES fuzzer)
    add_executable(fuzz_${name} fuzz_${name}.c)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT fuzz_${name}.c)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE ${library})
endfunction()

vkrefit_add_command_test(includes ${CMAKE_CURRENT_SOURCE_DIR}/includes.sh)

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder ${folders})
  get_filename_component(folder ${folder} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
