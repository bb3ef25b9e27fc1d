#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace winnow::valkey {

inline constexpr std::size_t kReplyBytesMax = std::size_t{512} << 20;

// What a connection has chosen so far.
struct Dialect {
  bool is_resp3 = false;
  // Whose search and JSON replies its client library expects. One that has not said gets Valkey's
  // in RESP2, and Redis's in RESP3.
  enum class Family : std::uint8_t { kUnknown, kValkey, kRedis } family = Family::kUnknown;

  [[nodiscard]] bool wants_maps() const { return is_resp3 && family != Family::kValkey; }
  [[nodiscard]] bool is_redis() const { return wants_maps() || family == Family::kRedis; }
};

// Appends replies. What RESP2 lacks is sent as Valkey sends it there.
class Reply {
 public:
  // Both must outlive it.
  Reply(std::string& out, const Dialect& dialect) : out_(out), dialect_(dialect) {}

  void Ok() { out_ += "+OK\r\n"; }
  // As a bulk string, if it does not fit on a line.
  void Simple(std::string_view text);
  void Integer(std::int64_t value) { Line(':', value); }
  void Count(std::uint64_t value) { Integer(static_cast<std::int64_t>(value)); }
  void Bulk(std::string_view bytes);
  void BulkOrNull(std::optional<std::string_view> bytes) { bytes ? Bulk(*bytes) : Null(); }
  void Real(double value);
  void Verbatim(std::string_view text);
  void Null() { out_ += dialect_.is_resp3 ? "_\r\n" : "$-1\r\n"; }
  void NullArray() { out_ += dialect_.is_resp3 ? "_\r\n" : "*-1\r\n"; }
  // What these announce must follow.
  void Array(std::size_t count) { Line('*', static_cast<std::int64_t>(count)); }
  void Set(std::size_t count) {
    Line(dialect_.is_resp3 ? '~' : '*', static_cast<std::int64_t>(count));
  }
  void Map(std::size_t pairs) {
    dialect_.is_resp3 ? Line('%', static_cast<std::int64_t>(pairs)) : Array(2 * pairs);
  }
  // For the replies of search, which only some clients take as maps.
  void Pairs(std::size_t pairs) { dialect_.wants_maps() ? Map(pairs) : Array(2 * pairs); }
  template <class Range>
  void Bulks(const Range& all) {
    Array(all.size());
    for (const auto& each : all) Bulk(each);
  }
  // Replies that were made apart.
  void Append(std::string_view replies) { out_ += replies; }
  // Unless it starts with a code of its own, or `is_bare`, it gets ERR in front.
  void Error(std::string_view message, bool is_bare = false);
  void Error(const winnow::Error& error, bool is_bare = false);

  [[nodiscard]] const Dialect& dialect() const { return dialect_; }
  [[nodiscard]] std::size_t size() const { return out_.size(); }
  // Fails once that has passed kReplyBytesMax, after which strings are left out.
  [[nodiscard]] Result<void> CheckSize() const;
  void Truncate(std::size_t size) { out_.resize(size); }

 private:
  void Line(char type, std::int64_t number);

  std::string& out_;
  const Dialect& dialect_;
};

// Replies whose number is not known until they are all made.
class ReplyList {
 public:
  explicit ReplyList(const Dialect& dialect) : reply_(text_, dialect) {}
  ReplyList(const ReplyList&) = delete;
  ReplyList& operator=(const ReplyList&) = delete;

  // For one more item.
  Reply& Next() {
    ++count_;
    return reply_;
  }
  // For one more pair.
  Reply& Named(std::string_view name) {
    Next().Simple(name);
    return reply_;
  }
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] Result<void> CheckSize() const { return reply_.CheckSize(); }

  void SendAsArray(Reply& out) const {
    out.Array(count_);
    out.Append(text_);
  }
  void SendAsPairs(Reply& out) const {
    out.Pairs(count_);
    out.Append(text_);
  }

 private:
  std::string text_;
  Reply reply_;
  std::size_t count_ = 0;
};

}  // namespace winnow::valkey
