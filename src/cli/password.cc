#include "cli/password.h"

#include <termios.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "access/users_file.h"
#include "base/text.h"

namespace winnow {
namespace {

// The first line of standard input, as an editor or `echo` would leave it.
std::string ReadPasswordLine() {
  std::string line;
  for (int letter = 0;
       line.size() < 2 * kPasswordBytesMax && (letter = std::getchar()) != EOF && letter != '\n';) {
    line += static_cast<char>(letter);
  }
  if (line.ends_with('\r')) line.pop_back();
  return line.substr(line.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

// Ctrl-C ends the line rather than the process, so that the terminal gets its echo back.
std::string AskForPassword(const char* prompt) {
  termios usual{};
  ::tcgetattr(STDIN_FILENO, &usual);
  termios quiet = usual;
  quiet.c_lflag &= ~(ECHO | ISIG);
  quiet.c_cc[VEOL] = usual.c_cc[VINTR];
  ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &quiet);
  std::ignore = std::fputs(prompt, stderr);
  std::array<char, 4096> typed{};
  const ssize_t got = ::read(STDIN_FILENO, typed.data(), typed.size());
  ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual);
  std::ignore = std::fputs("\n", stderr);
  if (got > 0 && typed[got - 1] == static_cast<char>(usual.c_cc[VINTR]))
    std::ignore = std::raise(SIGINT);
  return {typed.data(), got > 0 && typed[got - 1] == '\n' ? static_cast<std::size_t>(got) - 1 : 0};
}

}  // namespace

std::string ReadPassword(const char* prompt) {
  return ::isatty(STDIN_FILENO) != 0 ? AskForPassword(prompt) : ReadPasswordLine();
}

}  // namespace winnow
