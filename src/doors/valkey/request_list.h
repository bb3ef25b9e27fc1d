#pragma once

#include <vector>

#include "doors/valkey/command.h"

namespace winnow::valkey {

struct Request {
  const Command* command;  // Null if ResolveCommand() refuses it.
  std::size_t first;       // Among the arguments of its list.
  std::size_t count;

  [[nodiscard]] bool Has(unsigned flags) const {
    return command != nullptr && (command->flags & flags) != 0;
  }
};

// Requests in their order. Their arguments point into the input, or into `copies`.
struct RequestList {
  [[nodiscard]] Strings ArgumentsOf(const Request& request) const {
    return Strings(arguments).subspan(request.first, request.count);
  }

  // It gives back the memory of a long one.
  void Clear() {
    constexpr std::size_t kArgumentsKept = 16384;
    requests.clear();
    arguments.clear();
    copies.Clear();
    if (arguments.capacity() > kArgumentsKept) *this = {};
  }

  std::vector<Request> requests;
  std::vector<std::string_view> arguments;
  Arena copies;
};

}  // namespace winnow::valkey
