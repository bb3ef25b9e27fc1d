// Commands on hashes.
#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "doors/valkey/values.h"
#include "keyspace/glob.h"
#include "keyspace/hash_body.h"

namespace winnow::valkey {
namespace {

using keyspace::HashFields;

// That of a command's first key. One that does not exist has no fields.
struct OpenHash {
  static Result<OpenHash> Of(const Call& call) {
    WINNOW_ASSIGN(const Key* key, call.Read(call.args[1], KeyKind::kHash));
    return OpenHash{key, HashFields(key != nullptr ? key->body : std::string_view())};
  }

  [[nodiscard]] Result<void> Save(const Call& call) const {
    if (fields.fields().empty()) {
      WINNOW_TRY(call.keys.Delete(call.state.db, call.args[1]));
      return {};
    }
    const std::int64_t expires = key != nullptr ? key->expires : kNever;
    return call.keys.Put(call.state.db, call.args[1],
                         {KeyKind::kHash, expires, fields.Encode(), {}, fields.shape()});
  }

  const Key* key;
  HashFields fields;
};

template <bool kCounts>
Result<void> SetFields(Call& call) {
  if (call.args.size() % 2 != 0) return call.WrongArity();
  WINNOW_ASSIGN(const Key* old, call.keys.Find(call.state.db, call.args[1]));
  OpenHash hash{old, HashFields::Of(call.args.subspan(2))};
  std::size_t added = 0;
  // Unless it replaces every field.
  if (old == nullptr || old->shape != hash.fields.shape()) {
    WINNOW_ASSIGN(hash, OpenHash::Of(call));
    for (std::size_t i = 2; i < call.args.size(); i += 2)
      added += hash.fields.Set(call.args[i], call.args[i + 1]) ? 1 : 0;
  }
  kCounts ? call.reply.Count(added) : call.reply.Ok();
  return hash.Save(call);
}

Result<void> SetNewField(Call& call) {
  WINNOW_ASSIGN(OpenHash hash, OpenHash::Of(call));
  const bool is_new = hash.fields.Set(call.args[2], call.args[3]);
  call.reply.Integer(is_new ? 1 : 0);
  return is_new ? hash.Save(call) : Result<void>();
}

Result<void> DeleteFields(Call& call) {
  WINNOW_ASSIGN(OpenHash hash, OpenHash::Of(call));
  const std::size_t erased = hash.fields.Erase(call.args.subspan(2));
  call.reply.Count(erased);
  return erased != 0 ? hash.Save(call) : Result<void>();
}

template <bool kMany>
Result<void> GetFields(Call& call) {
  WINNOW_ASSIGN(OpenHash hash, OpenHash::Of(call));
  if (kMany) call.reply.Array(call.args.size() - 2);
  for (const std::string_view name : call.args.subspan(2))
    call.reply.BulkOrNull(hash.fields.Find(name));
  return {};
}

template <bool kNames, bool kValues>
Result<void> ListFields(Call& call) {
  WINNOW_ASSIGN(const OpenHash hash, OpenHash::Of(call));
  const std::size_t count = hash.fields.fields().size();
  kNames&& kValues ? call.reply.Map(count) : call.reply.Array(count);
  for (const auto& [name, value] : hash.fields.fields()) {
    if (kNames) call.reply.Bulk(name);
    if (kValues) call.reply.Bulk(value);
  }
  return {};
}

Result<void> CountFields(Call& call) {
  WINNOW_ASSIGN(const OpenHash hash, OpenHash::Of(call));
  call.reply.Count(hash.fields.fields().size());
  return {};
}

template <bool kLength>
Result<void> MeasureField(Call& call) {
  WINNOW_ASSIGN(OpenHash hash, OpenHash::Of(call));
  const std::optional<std::string_view> value = hash.fields.Find(call.args[2]);
  call.reply.Count(!value ? 0 : kLength ? value->size() : 1);
  return {};
}

Result<void> IncreaseField(Call& call) {
  WINNOW_ASSIGN(const std::int64_t step, IntegerOf(call.args[3]));
  WINNOW_ASSIGN(OpenHash hash, OpenHash::Of(call));
  const std::optional<std::int64_t> old = ToInteger(hash.fields.Find(call.args[2]).value_or("0"));
  if (!old) return Refuse("hash value is not an integer");
  WINNOW_ASSIGN(const std::int64_t sum, AddIntegers(*old, step));
  const std::string text = std::to_string(sum);
  hash.fields.Set(call.args[2], text);
  call.reply.Integer(sum);
  return hash.Save(call);
}

Result<void> IncreaseFloatField(Call& call) {
  const std::optional<long double> step = ToFloat(call.args[3]);
  if (!step) return Refuse("value is not a valid float");
  if (std::isinf(*step)) return Refuse("value is NaN or Infinity");
  WINNOW_ASSIGN(OpenHash hash, OpenHash::Of(call));
  const std::optional<long double> old = ToFloat(hash.fields.Find(call.args[2]).value_or("0"));
  if (!old) return Refuse("hash value is not a float");
  WINNOW_ASSIGN(const std::string sum, AddFloats(*old, *step));
  hash.fields.Set(call.args[2], sum);
  call.reply.Bulk(sum);
  return hash.Save(call);
}

// A hash is read whole, so one step gives all of it.
Result<void> ScanFields(Call& call) {
  WINNOW_ASSIGN(const ScanOptions options, ScanOptions::Parse(call.From(2), false));
  WINNOW_ASSIGN(const OpenHash hash, OpenHash::Of(call));
  std::vector<std::string_view> found;
  for (const auto& [name, value] : hash.fields.fields()) {
    if (!keyspace::MatchesGlob(options.pattern, name)) continue;
    found.push_back(name);
    if (options.has_values) found.push_back(value);
  }
  call.reply.Array(2);
  call.reply.Bulk("0");
  call.reply.Bulks(found);
  return {};
}

Result<void> RandomFields(Call& call) {
  constexpr std::int64_t kRepeatsMax = 1 << 20;
  const bool has_count = call.args.size() > 2;
  const bool has_values = call.args.size() == 4 && SameWord(call.args[3], "WITHVALUES");
  WINNOW_ASSIGN(const std::int64_t count, has_count ? IntegerOf(call.args[2]) : 1);
  if (call.args.size() > 3 && !has_values) return SyntaxError();
  if (count < -kRepeatsMax) return Refuse("value is out of range");
  WINNOW_ASSIGN(const OpenHash hash, OpenHash::Of(call));
  const std::span<const HashFields::Field> all = hash.fields.fields();
  Random random(call.shared.clock().Elapsed().count());
  std::vector<HashFields::Field> chosen;
  if (count >= 0) {
    chosen.assign(all.begin(), all.end());
    if (count < std::ssize(all)) random.Shuffle(std::span(chosen));
    chosen.resize(std::min(count, std::ssize(all)));
  }
  while (!all.empty() && std::ssize(chosen) < -count)
    chosen.push_back(all[random.Below(all.size())]);

  const bool nests = has_values && call.state.dialect.is_resp3;
  if (has_count) call.reply.Array(chosen.size() * (has_values && !nests ? 2 : 1));
  if (!has_count && chosen.empty()) call.reply.Null();
  for (const auto& [name, value] : chosen) {
    if (nests) call.reply.Array(2);
    call.reply.Bulk(name);
    if (has_values) call.reply.Bulk(value);
  }
  return {};
}

constexpr std::array kHashCommands = std::to_array<Command>({
    {"hset", -4, Command::kWrites, kOneKey, SetFields<true>},
    {"hmset", -4, Command::kWrites, kOneKey, SetFields<false>},
    {"hsetnx", 4, kChangesValue, kOneKey, SetNewField},
    {"hdel", -3, kChangesValue, kOneKey, DeleteFields},
    {"hget", 3, kReadsValue, kOneKey, GetFields<false>},
    {"hmget", -3, kReadsValue, kOneKey, GetFields<true>},
    {"hgetall", 2, kReadsValue, kOneKey, ListFields<true, true>},
    {"hkeys", 2, kReadsValue, kOneKey, ListFields<true, false>},
    {"hvals", 2, kReadsValue, kOneKey, ListFields<false, true>},
    {"hlen", 2, kReadsValue, kOneKey, CountFields},
    {"hexists", 3, kReadsValue, kOneKey, MeasureField<false>},
    {"hstrlen", 3, kReadsValue, kOneKey, MeasureField<true>},
    {"hincrby", 4, kChangesValue, kOneKey, IncreaseField},
    {"hincrbyfloat", 4, kChangesValue, kOneKey, IncreaseFloatField},
    {"hscan", -3, kReadsValue, kOneKey, ScanFields},
    {"hrandfield", -2, kReadsValue, kOneKey, RandomFields},
});

}  // namespace

std::span<const Command> HashCommands() { return kHashCommands; }

}  // namespace winnow::valkey
