// A request's JSON, read in place. Each error starts with a path, such as query.bool.must[1].
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/memory_budget.h"
#include "base/result.h"
#include "expr/json.h"

namespace winnow::http {

// Of an object or an array that is taken apart. A vector or a JSON column's value is not.
inline constexpr std::size_t kJsonItemsMax = 4096;

struct Member;

// A part of a JsonDocument, which must outlive it.
class Json {
 public:
  Json(std::string_view root, std::string_view text) : root_(root), text_(text) {}

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] JsonKind kind() const { return KindOfJson(text_); }
  [[nodiscard]] Json Part(std::string_view text) const { return {root_, text}; }

  Result<std::string> String() const;
  Result<std::int64_t> Count() const;  // A whole number, and not negative.
  Result<bool> Switch() const;         // true, false, 1 or 0.
  Result<Value> Number() const;
  Result<Value> Scalar() const;  // A string, a number or a bool.
  Result<std::vector<Member>> Members() const;
  // What is not an array counts as an array of itself.
  Result<std::vector<Json>> List() const;

  [[nodiscard]] Failure Refuse(std::string_view why) const;

 private:
  std::string_view root_;
  std::string_view text_;
};

struct Member {
  std::string key;
  Json value;
};

// An object of known keys. One whose value is null counts as absent, since clients send those.
class Keys {
 public:
  static Result<Keys> Of(const Json& object);

  std::optional<Json> Take(std::string_view key, std::string_view synonym = {});
  Result<Json> Need(std::string_view key, std::string_view synonym = {});
  // Fails if any has not been taken.
  Result<void> Finish() const;

 private:
  Keys(const Json& object, std::vector<Member> members)
      : object_(object), members_(std::move(members)) {}

  Json object_;
  std::vector<Member> members_;  // Those that are left.
  std::vector<std::string> taken_;
};

// It holds a share of the budget for its text and for what is made of it.
class JsonDocument {
 public:
  explicit JsonDocument(MemoryBudget memory) : held_(std::move(memory), MemoryUse::kQueries) {}

  // In place of the one before.
  Result<Json> Parse(std::string_view text);

 private:
  Reservation held_;
  Value text_;
};

}  // namespace winnow::http
