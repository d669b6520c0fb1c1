set(grammar_folder ${SPIRV_HEADERS_INCLUDE_DIR}/spirv/unified1)
set(grammar_generator ${PROJECT_SOURCE_DIR}/scripts/generate_spirv_grammar.py)
add_custom_command(OUTPUT grammar_tables.c
  COMMAND Python3::Interpreter ${grammar_generator} ${grammar_folder} grammar_tables.c
  DEPENDS ${grammar_generator} ${grammar_folder}/spirv.core.grammar.json
  VERBATIM)
target_sources(vkrefit_compiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/grammar_tables.c)
