// Reads lists such as 0.25, -1e-3, 7. They are most of the bytes that a server receives.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace winnow::sql {

// It keeps its memory from one list to the next.
class NumberList {
 public:
  // Reads numbers with commas between them, and spaces anywhere, from the start of `text`. Returns
  // how many bytes that took: what follows is neither a space nor a further member. A number that
  // is too large for a float is not a member, nor is one past kListNumbersMax.
  std::size_t Read(std::string_view text);

  // Whether each was written as an integer and fits 64 bits. If so they are in integers(), and
  // otherwise in floats(), each the float nearest to what was written.
  [[nodiscard]] bool integral() const { return floats_.empty(); }
  [[nodiscard]] const std::vector<std::int64_t>& integers() const { return integers_; }
  [[nodiscard]] const std::vector<float>& floats() const { return floats_; }
  [[nodiscard]] std::size_t size() const { return integral() ? integers_.size() : floats_.size(); }

 private:
  std::vector<std::int64_t> integers_;
  std::vector<float> floats_;
};

}  // namespace winnow::sql
