#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <span>
#include <string_view>

namespace winnow {

// Bytes that have arrived and are not used up, in one piece. It grows only as they arrive, and
// gives the memory of a large message back.
class InputBuffer {
 public:
  // Both stay valid until Room() or one of the last two is called.
  [[nodiscard]] std::span<char> bytes() { return {data_.get() + begin_, end_ - begin_}; }
  [[nodiscard]] std::string_view text() const { return {data_.get() + begin_, end_ - begin_}; }
  void Consume(std::size_t count) { begin_ += count; }

  // Where to read more, of which Filled() then counts the start. Never empty.
  std::span<char> Room();
  void Filled(std::size_t count) { end_ += count; }
  // These are for a connection that may now be idle for long. The first does what Room() would, and
  // the second frees all, unless there is input.
  void Shrink();
  void Release();

  [[nodiscard]] std::size_t capacity() const { return capacity_; }

 private:
  struct Free {
    void operator()(char* data) const { std::free(data); }
  };

  std::unique_ptr<char, Free> data_;
  std::size_t capacity_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace winnow
