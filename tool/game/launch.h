/* Runs a program so that whoever started us cannot tell us from it. */
#pragma once

/* Passes signals on to it, and returns what waitpid() reports. If it cannot be started, exits with 127 or
 * 126, as a shell does. */
int launch_and_wait(char **arguments);

/* Returns the program's exit status, or dies of the signal that killed it. */
int launch_end_alike(int status);
