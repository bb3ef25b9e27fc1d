#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

struct sb_stemmer;

namespace winnow {

// A Snowball stemmer that remembers its recent answers. One thread at a time may use it.
class Stemmer {
 public:
  static Result<Stemmer> Open(const std::string& name);

  // Of a folded word. It is not empty, and is valid as long as `word` is, until the next call.
  std::string_view Stem(std::string_view word);

 private:
  struct Close {
    void operator()(sb_stemmer* stemmer) const;
  };
  struct Remembered {
    std::uint8_t word_bytes = 0;
    std::uint8_t stem_bytes = 0;
    std::array<char, 30> both{};
  };

  explicit Stemmer(sb_stemmer* stemmer) : stemmer_(stemmer) {}

  std::string_view Compute(std::string_view word);

  std::unique_ptr<sb_stemmer, Close> stemmer_;
  std::vector<Remembered> cache_;  // It grows with the misses, so that a query pays nothing.
  std::size_t misses_ = 0;
};

}  // namespace winnow
