// What a search shows of the keys that it has found.
#pragma once

#include <functional>

#include "doors/valkey/command.h"
#include "keyspace/hash_body.h"

namespace winnow::valkey {

class FoundDocument {
 public:
  // `key` may be null, and then it has no fields. All must outlive it.
  FoundDocument(const keyspace::Index& index, const Key* key, std::int64_t dialect);

  // By its alias, its name in a hash, or a path. It is valid until the next call.
  Result<std::optional<std::string_view>> Find(std::string_view name);
  // Adds a pair for each field of a hash, or one for all of a JSON value, but for those of `known`.
  void AddAll(ReplyList& pairs, const std::function<bool(std::string_view name)>& known) const;

 private:
  const keyspace::Index& index_;
  const Key* key_;
  const bool gives_arrays_;
  keyspace::HashFields hash_;
  std::string scratch_;
};

// Calls visit(i, document) for each of `names`, whose keys are read many at a time.
Result<void> ForEachDocument(const Call& call, const keyspace::Index& index,
                             std::span<const std::string> names, std::int64_t dialect,
                             const std::function<Result<void>(std::size_t, FoundDocument&)>& visit);

// The frame of a search's reply, for clients that take maps.
void SendAsMap(std::uint64_t total, const ReplyList& results, Reply& reply);

// A number of a column or an expression, where the largest stands for an infinity.
std::string NumberText(double number);

}  // namespace winnow::valkey
