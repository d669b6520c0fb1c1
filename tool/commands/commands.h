/* The commands. Each takes its own name as argv[0], and returns the exit status. */
#pragma once

int command_compile(int argc, char **argv);
int command_disasm(int argc, char **argv);
int command_opt(int argc, char **argv);
int command_prove(int argc, char **argv);
int command_report(int argc, char **argv);
int command_run(int argc, char **argv);
int command_show(int argc, char **argv);
int command_targets(int argc, char **argv);
int command_try(int argc, char **argv);
