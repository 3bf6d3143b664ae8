/* Runs the library `net` on floats from standard input, and writes its result to standard output.
 * Several threads and a forked child must all get the same bits. It is both C99 and C++. */

#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "net.h"

enum { CALLERS = 3 };

static float input[NET_ARG0_COUNT];

static void *aligned(size_t bytes) {
  void *block;
  if (posix_memalign(&block, NET_ALIGNMENT, bytes)) abort();
  return memset(block, 0xFF, bytes);
}

static float *run(void *workspace, int threads) {
  float *output = (float *)aligned(NET_OUT0_COUNT * sizeof(float));
  int status = net_run(input, output, workspace, threads);
  if (status != NET_OK) {
    fprintf(stderr, "%s\n", net_message(status));
    exit(1);
  }
  return output;
}

static void *agree(void *expected) {
  void *workspace = aligned(net_workspace_bytes(3));
  for (int threads = 1; threads <= 3; threads++)
    if (memcmp(run(workspace, threads), expected, NET_OUT0_COUNT * sizeof(float))) abort();
  return NULL;
}

int main(int count, char **words) {
  pthread_t callers[CALLERS];
  if (fread(input, sizeof input, 1, stdin) != 1) abort();
  float *output = run(NULL, NET_THREADS);
  for (int n = 0; n < CALLERS; n++) pthread_create(&callers[n], NULL, agree, output);
  if (count > 1 && !strcmp(words[1], "fork")) {
    int status;
    if (!fork()) _exit(agree(output) != NULL);
    if (wait(&status) < 0 || status) abort();
  }
  for (int n = 0; n < CALLERS; n++) pthread_join(callers[n], NULL);
  fwrite(output, sizeof(float), NET_OUT0_COUNT, stdout);
  return 0;
}
