/* The program that drivers/process.h starts. */
#pragma once

/* Takes the arguments from DRIVER_WORKER_COMMAND on, and answers requests until the connection closes. */
int driver_worker_main(int argc, char **argv);
