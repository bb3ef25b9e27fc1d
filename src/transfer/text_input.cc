#include "transfer/text_input.h"

#include <iconv.h>

#include <cerrno>

#include "base/text.h"
#include "expr/format.h"
#include "expr/parse.h"
#include "table/schema.h"

namespace winnow::transfer {

std::uint64_t CountLines(std::string_view text) {
  std::uint32_t lines = text.ends_with('\n') || text.ends_with('\r') ? 1 : 0;
  for (std::size_t i = 1; i < text.size(); ++i)
    lines += (text[i - 1] == '\n') | ((text[i - 1] == '\r') & (text[i] != '\n'));
  return lines;
}

Result<TextInput> TextInput::Open(InputStream input, const std::optional<std::string>& encoding) {
  TextInput text(std::move(input));
  if (encoding) {
    // After a slash, a name could ask for bad bytes to be dropped.
    iconv_t decoder = ::iconv_open("UTF-8", encoding->substr(0, encoding->find('/')).c_str());
    if (reinterpret_cast<std::intptr_t>(decoder) == -1) {
      return Fail(ErrorCode::kInvalidInput,
                  "--encoding {} is not known; `iconv -l` lists the names",
                  QuotedExcerpt(*encoding));
    }
    text.decoder_.reset(decoder, ::iconv_close);
    text.encoding_ = *encoding;
  }
  WINNOW_ASSIGN(const std::string_view start, text.Peek(kByteOrderMark.size()));
  if (start.starts_with(kByteOrderMark)) text.text_.erase(0, kByteOrderMark.size());
  return text;
}

Result<void> TextInput::ReadMore(std::size_t bytes) {
  std::string& into = decoder_ ? undecoded_ : text_;
  const std::size_t before = into.size();
  into.resize(before + bytes);
  WINNOW_ASSIGN(const std::size_t got,
                input_.Read(std::as_writable_bytes(std::span(into).subspan(before))));
  into.resize(before + got);
  has_ended_ = got < bytes;
  if (decoder_) Decode();
  return {};
}

// What cannot be decoded ends the text with a byte that is never UTF-8, where Check() finds it.
void TextInput::Decode() {
  constexpr std::size_t kGrowthMax = 12;
  const std::size_t before = text_.size();
  char* from = undecoded_.data();
  std::size_t left = undecoded_.size();
  std::size_t room = left * kGrowthMax;
  text_.resize(before + room);
  char* to = &text_[before];
  const bool has_stopped = ::iconv(decoder_.get(), &from, &left, &to, &room) == SIZE_MAX;
  const bool is_bad = has_stopped && (errno != EINVAL || has_ended_);
  text_.resize(text_.size() - room);
  undecoded_.erase(0, undecoded_.size() - left);
  if (is_bad) text_ += '\xff';
  has_ended_ |= is_bad;
}

Result<std::string_view> TextInput::Peek(std::size_t bytes) {
  constexpr std::size_t kReadBytesMin = 4096;
  while (text_.size() < bytes && !has_ended_)
    WINNOW_TRY(ReadMore(std::max(bytes - text_.size(), kReadBytesMin)));
  return std::string_view(text_);
}

Result<void> TextInput::Skip(std::size_t bytes) {
  const std::string_view skipped = std::string_view(text_).substr(0, bytes);
  WINNOW_TRY(Check(skipped, line_));
  line_ += CountLines(skipped);
  text_.erase(0, bytes);
  return {};
}

Result<std::optional<TextBlock>> TextInput::Next(std::size_t bytes, const FindEnd& find_end) {
  std::size_t end = 0;
  for (; end == 0; bytes *= 2) {
    WINNOW_ASSIGN(const std::string_view text, Peek(bytes + 1));
    if (text.empty()) return std::nullopt;
    if (bytes > kRowBytesMax) {
      return Fail(ErrorCode::kInvalidInput,
                  "{}, line {}: the row is over {}; is a quote left open?", name(), line_,
                  ByteSize(kRowBytesMax));
    }
    end = text.size() <= bytes ? text.size() : find_end(text.substr(0, bytes));
    if (end > 0 && text.substr(end - 1).starts_with("\r\n")) ++end;
  }
  const auto is_rest_empty = [&] {
    return text_.find_first_not_of(" \t\r\n,;|", end) == std::string::npos;
  };
  while (!has_ended_ && text_.size() < kRowBytesMax && is_rest_empty())
    WINNOW_TRY(ReadMore(text_.size()));
  TextBlock block{text_.substr(0, end), line_, has_ended_ && is_rest_empty()};
  text_.erase(0, end);
  if (block.is_last) text_.clear();
  if (!block.text.ends_with('\n')) block.text += '\n';
  line_ += CountLines(block.text);
  return block;
}

Result<void> TextInput::Check(std::string_view text, std::uint64_t first_line) const {
  if (IsValidUtf8(text)) return {};
  std::size_t at = 0;
  for (std::size_t end = 0;; at = end + 1) {
    end = text.find_first_of("\r\n", at);
    if (!IsValidUtf8(text.substr(at, end - at))) break;
  }
  return BadEncoding(first_line + CountLines(text.substr(0, at)));
}

Failure TextInput::BadEncoding(std::uint64_t line) const {
  return Fail(
      ErrorCode::kInvalidInput,
      "{}, line {}: the text is not {}; name its encoding, as in --encoding windows-1252 or "
      "--encoding utf-16",
      name(), line, encoding_);
}

}  // namespace winnow::transfer
