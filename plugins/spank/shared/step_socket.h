/* The Unix socket between slurmd and the node's slurmstepd. Each packet is one JSON message. */
#ifndef NVL72_SPANK_SHARED_STEP_SOCKET_H
#define NVL72_SPANK_SHARED_STEP_SOCKET_H

#include "common/link/link.h"

/* These three return a descriptor or -1. Both ends must run as the same user. */
int step_socket_listen(const char *path);
int step_socket_accept(int listener);
int step_socket_connect(const char *path);

/* Sends without waiting, so a peer that does not read loses the message. The caller keeps it. */
bool step_socket_send(int fd, json_object *message);

/* Returns the next message, which the caller releases; NULL once the peer has gone. */
json_object *step_socket_receive(int fd);

#endif
