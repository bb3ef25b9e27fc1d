#pragma once

#include <string>

namespace winnow {

// Asks for it at a terminal, and otherwise takes the first line of standard input. It is never on
// the command line, which other users can see.
std::string ReadPassword(const char* prompt = "Password: ");

}  // namespace winnow
