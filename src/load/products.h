#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"

namespace winnow::load {

inline constexpr std::size_t kEmbeddingDimension = 1024;

// HSETs of made-up products of 4.6 KB, in which every field that a row indexes is drawn afresh.
//
// Like a text model's, their embeddings have a common mean, topics and subtopics, about unit
// length, and a variance that falls with the rank of its direction. No two are the same.
class Products {
 public:
  Products(std::string_view prefix, std::uint64_t seed);

  [[nodiscard]] std::string KeyOf(std::uint64_t number) const;
  // It is valid until the next call.
  std::string_view Write(std::uint64_t number);

 private:
  struct Digits {
    std::size_t end;
    std::size_t count;
  };

  void AddField(std::string_view name, std::string_view start, std::size_t digits);
  void SetDigits(Digits place, std::uint64_t number);
  void DrawEmbedding();

  const std::string prefix_;
  Random random_;
  std::vector<float> directions_;
  std::string request_;
  Digits key_{};
  std::vector<Digits> drawn_;
  std::size_t embedding_ = 0;  // Where it is in the request.
};

}  // namespace winnow::load
