// signals NUMBER...: prints its pid, and then the number of each of these signals that it gets. It obeys
// letters on stdin: k sends them all to its process group, g moves it to a group of its own, r makes its
// terminal look like a line editor's, and each is answered with "done".
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#include "burn.h"

static void print_number(int number) {
  const char line[] = {(char)('0' + number / 10), (char)('0' + number % 10), '\n'};
  if (write(STDOUT_FILENO, line, sizeof line) != sizeof line) _exit(1);
}

static void leave_canonical_mode(void) {
  struct termios modes;
  tcgetattr(STDIN_FILENO, &modes);
  modes.c_lflag &= ~ICANON;
  tcsetattr(STDIN_FILENO, TCSANOW, &modes);
}

int main(int argc, char** argv) {
  struct sigaction action = {.sa_handler = print_number, .sa_flags = SA_RESTART};
  sigfillset(&action.sa_mask);
  for (int index = 1; index < argc; ++index) sigaction(atoi(argv[index]), &action, NULL);
  BURN(0.05);  // So that the result has samples.
  setvbuf(stdout, NULL, _IOLBF, 0);
  printf("%d\n", getpid());
  for (int letter = getchar(); letter != EOF && letter != 'q'; letter = getchar()) {
    if (letter == '\n') continue;
    for (int index = 1; letter == 'k' && index < argc; ++index) kill(0, atoi(argv[index]));
    if (letter == 'g') setpgid(0, 0);
    if (letter == 'r') leave_canonical_mode();
    puts("done");
  }
  return 0;
}
