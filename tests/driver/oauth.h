/* Logging in with OAUTHBEARER through the conf hook, as a service with a token source would. */
#ifndef DRIVER_OAUTH_H
#define DRIVER_OAUTH_H

#include <ackline.h>

/* `token` must outlive the consumer. */
void oauth_install(ackline_config *config, char *token);

#endif
