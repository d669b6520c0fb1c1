# Embeds the built-in rule files, in the order of their names.
file(GLOB rule_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/rules/*.rules)
add_custom_command(
  OUTPUT built_in_rules.c
  COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/scripts/embed_rules.py built_in_rules.c ${rule_files}
  DEPENDS ${PROJECT_SOURCE_DIR}/scripts/embed_rules.py ${rule_files}
  VERBATIM)
target_sources(vkrefit_compiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/built_in_rules.c)
