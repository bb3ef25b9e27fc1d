#pragma once

#include <cstdint>
#include <memory>

#include "base/bytes.h"

namespace winnow {

// Hash() of bytes that come in pieces.
class Hasher {
 public:
  Hasher();
  ~Hasher();

  void Add(Bytes piece);
  [[nodiscard]] std::uint64_t hash() const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace winnow
