/* The subcommands. Each takes the arguments from its own name on, and returns the exit status. */
#ifndef ACKLINE_CMD_COMMAND_H
#define ACKLINE_CMD_COMMAND_H

int consume_main(int argc, char **argv);
int status_main(int argc, char **argv);
int check_config_main(int argc, char **argv);
int demo_main(int argc, char **argv);

#endif
