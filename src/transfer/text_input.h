// A user's file of text, as blocks of whole rows that threads can take apart side by side.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "transfer/input_stream.h"

namespace winnow::transfer {

struct TextBlock {
  std::string text;  // It ends with the end of a line.
  std::uint64_t first_line = 1;
  bool is_last = false;  // But for empty rows, which are dropped.
};

// LF, CRLF and CR each end one.
std::uint64_t CountLines(std::string_view text);

class TextInput {
 public:
  // How much of the start of some text is whole rows, or 0.
  using FindEnd = std::function<std::size_t(std::string_view text)>;

  // `encoding` is any that iconv knows. Unset: UTF-8.
  static Result<TextInput> Open(InputStream input, const std::optional<std::string>& encoding);

  [[nodiscard]] const InputStream& stream() const { return input_; }
  [[nodiscard]] const std::string& name() const { return input_.name(); }
  [[nodiscard]] std::uint64_t line() const { return line_; }  // The next.

  // At least `bytes` of what is next, or all that is left.
  Result<std::string_view> Peek(std::size_t bytes);
  // Of what has been peeked at.
  Result<void> Skip(std::size_t bytes);
  // About `bytes`. Unset at the end.
  Result<std::optional<TextBlock>> Next(std::size_t bytes, const FindEnd& find_end);

  // Fails at the first line that was not in the encoding. Any thread may call it.
  Result<void> Check(std::string_view text, std::uint64_t first_line) const;
  [[nodiscard]] Failure BadEncoding(std::uint64_t line) const;

 private:
  explicit TextInput(InputStream input) : input_(std::move(input)) {}

  Result<void> ReadMore(std::size_t bytes);
  void Decode();

  InputStream input_;
  std::string encoding_ = "UTF-8";
  std::shared_ptr<void> decoder_;  // Null for UTF-8.
  std::string undecoded_;
  std::string text_;
  std::uint64_t line_ = 1;
  bool has_ended_ = false;
};

}  // namespace winnow::transfer
