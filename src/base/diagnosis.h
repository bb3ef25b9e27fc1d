#pragma once

#include <cstddef>
#include <string>

namespace winnow {

// What SQL's clients are told of an error beside its message. What does not apply is empty.
struct Diagnosis {
  std::string state;  // The SQLSTATE.
  std::string detail = {};
  std::string hint = {};
  std::string context = {};  // Such as the line of a COPY.
  std::string schema = {};
  std::string table = {};
  std::string column = {};
  std::string constraint = {};
  std::string routine = {};  // Some drivers recognise an error by it.
  std::size_t position = 0;  // In the statement's text, in bytes from 1.
};

}  // namespace winnow
