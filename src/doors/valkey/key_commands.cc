// Commands on keys of any kind, and on whole databases.
#include <algorithm>

#include "base/random.h"
#include "doors/valkey/values.h"
#include "keyspace/glob.h"

namespace winnow::valkey {
namespace {

constexpr std::array<std::string_view, 3> kTypeNames = {"string", "hash", "ReJSON-RL"};

Result<void> Delete(Call& call) {
  std::size_t count = 0;
  for (const std::string_view name : call.args.subspan(1)) {
    WINNOW_ASSIGN(const bool existed, call.keys.Delete(call.state.db, name));
    count += existed ? 1 : 0;
  }
  call.reply.Count(count);
  return {};
}

Result<void> Exists(Call& call) {
  std::size_t count = 0;
  for (const std::string_view name : call.args.subspan(1)) {
    WINNOW_ASSIGN(const Key* key, call.keys.Find(call.state.db, name));
    count += key != nullptr ? 1 : 0;
  }
  call.reply.Count(count);
  return {};
}

Result<void> TypeOf(Call& call) {
  WINNOW_ASSIGN(const Key* key, call.keys.Find(call.state.db, call.args[1]));
  call.reply.Simple(key == nullptr ? "none" : kTypeNames[static_cast<std::size_t>(key->kind)]);
  return {};
}

Result<void> SetExpiry(Call& call, TimeUnit unit) {
  bool if_none = false;
  bool if_some = false;
  bool if_later = false;
  bool if_sooner = false;
  for (Arguments rest = call.From(3); !rest.empty();) {
    bool* const flag = rest.Take("NX")   ? &if_none
                       : rest.Take("XX") ? &if_some
                       : rest.Take("GT") ? &if_later
                       : rest.Take("LT") ? &if_sooner
                                         : nullptr;
    if (flag == nullptr) return Refuse("Unsupported option {}", Shown(rest.front()));
    *flag = true;
  }
  if (if_none && (if_some || if_later || if_sooner)) {
    return Refuse("NX and XX, GT or LT options at the same time are not compatible");
  }
  if (if_later && if_sooner) return Refuse("GT and LT options at the same time are not compatible");
  WINNOW_ASSIGN(const std::int64_t expires, ExpiryOf(call, call.args[2], unit, false));
  WINNOW_ASSIGN(const Key* key, call.keys.Find(call.state.db, call.args[1]));
  const bool applies = key != nullptr && !(key->expires == kNever ? if_some : if_none) &&
                       (!if_later || expires > key->expires) &&
                       (!if_sooner || expires < key->expires);
  if (applies) WINNOW_TRY(call.keys.SetExpiry(call.state.db, call.args[1], expires));
  call.reply.Integer(applies ? 1 : 0);
  return {};
}

template <bool kMilliseconds, bool kAbsolute>
Result<void> Expire(Call& call) {
  return SetExpiry(call, {kMilliseconds, kAbsolute});
}

template <bool kMilliseconds, bool kAbsolute>
Result<void> TimeToLive(Call& call) {
  WINNOW_ASSIGN(const Key* key, call.keys.Find(call.state.db, call.args[1]));
  if (key == nullptr || key->expires == kNever) {
    call.reply.Integer(key == nullptr ? -2 : -1);
    return {};
  }
  const std::uint64_t time = key->expires - (kAbsolute ? 0 : call.keys.now());
  call.reply.Count(kMilliseconds ? time : (time + 500) / 1000);
  return {};
}

Result<void> Persist(Call& call) {
  WINNOW_ASSIGN(const Key* key, call.keys.Find(call.state.db, call.args[1]));
  const bool expires = key != nullptr && key->expires != kNever;
  if (expires) WINNOW_TRY(call.keys.SetExpiry(call.state.db, call.args[1], kNever));
  call.reply.Integer(expires ? 1 : 0);
  return {};
}

struct Transfer {
  Db db;
  std::string_view name;
  bool replaces;
  bool keeps_source;
};

// Of the command's first key. Says whether it did.
Result<bool> Carry(Call& call, const Transfer& to) {
  WINNOW_ASSIGN(const Key* source, call.keys.Read(call.state.db, call.args[1]));
  WINNOW_ASSIGN(const Key* target, call.keys.Find(to.db, to.name));
  if (source == nullptr || source == target || (target != nullptr && !to.replaces)) return false;
  WINNOW_TRY(call.keys.Put(to.db, to.name, *source));
  if (!to.keeps_source) WINNOW_TRY(call.keys.Delete(call.state.db, call.args[1]));
  return true;
}

template <bool kReplaces>
Result<void> Rename(Call& call) {
  WINNOW_ASSIGN(const Key* source, call.keys.Find(call.state.db, call.args[1]));
  if (source == nullptr) return Refuse("no such key");
  WINNOW_ASSIGN(const bool moved, Carry(call, {call.state.db, call.args[2], kReplaces, false}));
  kReplaces ? call.reply.Ok() : call.reply.Integer(moved ? 1 : 0);
  return {};
}

Result<void> CarryElsewhere(Call& call, const Transfer& to) {
  if (to.db == call.state.db && to.name == call.args[1]) {
    return Refuse("source and destination objects are the same");
  }
  WINNOW_ASSIGN(const bool carried, Carry(call, to));
  call.reply.Integer(carried ? 1 : 0);
  return {};
}

Result<void> Copy(Call& call) {
  Transfer to{call.state.db, call.args[2], false, true};
  for (Arguments rest = call.From(3); !rest.empty();) {
    if (rest.Take("REPLACE")) {
      to.replaces = true;
    } else if (rest.size() >= 2 && rest.Take("DB")) {
      WINNOW_ASSIGN(to.db, DatabaseOf(*rest.Word()));
    } else {
      return SyntaxError();
    }
  }
  return CarryElsewhere(call, to);
}

Result<void> Move(Call& call) {
  WINNOW_ASSIGN(const Db db, DatabaseOf(call.args[2]));
  return CarryElsewhere(call, {db, call.args[1], false, false});
}

// About `count` keys from the cursor on. Each step also reads through the newest keys, so it takes
// enough for that to be worth while.
Result<keyspace::ScanStep> ScanSome(Call& call, const ScanOptions& options) {
  constexpr double kAmortizedKeys = 1024;
  WINNOW_ASSIGN(std::optional<TableView> keys, call.keys.ViewKeys(call.state.db));
  if (!keys) return keyspace::ScanStep();
  const auto rows = static_cast<double>(keys->live_rows());
  const double count =
      std::max(static_cast<double>(options.count), std::min(rows / 64, kAmortizedKeys));
  keyspace::ScanRequest request{options.cursor, count / std::max(rows, 1.0)};
  if (options.type) {
    const auto* const name = std::ranges::find_if(
        kTypeNames, [&](auto known) { return SameWord(known, *options.type); });
    if (name == kTypeNames.end()) return keyspace::ScanStep();
    request.kind = static_cast<KeyKind>(name - kTypeNames.begin());
  }
  WINNOW_ASSIGN(keyspace::ScanStep step,
                keyspace::ScanKeys(std::move(*keys), request, call.for_queries()));
  std::erase_if(step.names, [&](const std::string& name) {
    return !keyspace::MatchesGlob(options.pattern, name);
  });
  return step;
}

Result<void> Scan(Call& call) {
  WINNOW_ASSIGN(const ScanOptions options, ScanOptions::Parse(call.From(1), true));
  WINNOW_ASSIGN(const keyspace::ScanStep step, ScanSome(call, options));
  call.reply.Array(2);
  call.reply.Bulk(std::to_string(step.cursor));
  call.reply.Bulks(step.names);
  return {};
}

Result<void> Keys(Call& call) {
  ScanOptions options{.pattern = call.args[1], .count = 1 << 16, .type = {}};
  ReplyList names(call.state.dialect);
  do {
    WINNOW_ASSIGN(const keyspace::ScanStep step, ScanSome(call, options));
    for (const std::string& name : step.names) names.Next().Bulk(name);
    WINNOW_TRY(names.CheckSize());
    options.cursor = step.cursor;
  } while (options.cursor != 0);
  names.SendAsArray(call.reply);
  return {};
}

Result<void> RandomKey(Call& call) {
  Random random(call.shared.clock().Elapsed().count());
  ScanOptions options{.cursor = random.Below(keyspace::kSlots), .type = {}};
  for (int ends = 0; ends < 2; ends += options.cursor == 0 ? 1 : 0) {
    WINNOW_ASSIGN(const keyspace::ScanStep step, ScanSome(call, options));
    options.cursor = step.cursor;
    if (step.names.empty()) continue;
    call.reply.Bulk(step.names[random.Below(step.names.size())]);
    return {};
  }
  call.reply.Null();
  return {};
}

Result<void> DatabaseSize(Call& call) {
  WINNOW_ASSIGN(std::optional<TableView> keys, call.keys.ViewKeys(call.state.db));
  WINNOW_ASSIGN(const std::uint64_t count, keys
                                               ? CountRows(std::move(*keys), {}, call.for_queries())
                                               : Result<std::uint64_t>(0));
  call.reply.Count(count);
  return {};
}

template <bool kAll>
Result<void> Flush(Call& call) {
  if (call.args.size() > 2 ||
      (call.args.size() == 2 && !IsOneOf(call.args[1], {"sync", "async"}))) {
    return SyntaxError();
  }
  for (Db db = 0; db < keyspace::kDatabases; ++db) {
    if (kAll || db == call.state.db) WINNOW_TRY(call.keys.Empty(db));
  }
  call.reply.Ok();
  return {};
}

Result<void> SwapDatabases(Call& call) {
  if (!ToInteger(call.args[1])) return Refuse("invalid first DB index");
  if (!ToInteger(call.args[2])) return Refuse("invalid second DB index");
  WINNOW_ASSIGN(const Db first, DatabaseOf(call.args[1]));
  WINNOW_ASSIGN(const Db second, DatabaseOf(call.args[2]));
  WINNOW_TRY(call.keys.Swap(first, second));
  call.reply.Ok();
  return {};
}

constexpr unsigned kReadsAll = Command::kReads | Command::kAlone;
constexpr unsigned kWritesAll = Command::kWrites | Command::kAlone | Command::kForAdmins;

constexpr std::array kKeyCommands = std::to_array<Command>({
    {"del", -2, Command::kWrites, kAllKeys, Delete},
    {"unlink", -2, Command::kWrites, kAllKeys, Delete},
    {"exists", -2, Command::kReads, kAllKeys, Exists},
    {"touch", -2, Command::kReads, kAllKeys, Exists},
    {"type", 2, Command::kReads, kOneKey, TypeOf},
    {"expire", -3, Command::kWrites, kOneKey, Expire<false, false>},
    {"pexpire", -3, Command::kWrites, kOneKey, Expire<true, false>},
    {"expireat", -3, Command::kWrites, kOneKey, Expire<false, true>},
    {"pexpireat", -3, Command::kWrites, kOneKey, Expire<true, true>},
    {"ttl", 2, Command::kReads, kOneKey, TimeToLive<false, false>},
    {"pttl", 2, Command::kReads, kOneKey, TimeToLive<true, false>},
    {"expiretime", 2, Command::kReads, kOneKey, TimeToLive<false, true>},
    {"pexpiretime", 2, Command::kReads, kOneKey, TimeToLive<true, true>},
    {"persist", 2, Command::kWrites, kOneKey, Persist},
    {"rename", 3, kChangesValue, kTwoKeys, Rename<true>},
    {"renamenx", 3, kChangesValue, kTwoKeys, Rename<false>},
    {"copy", -3, kChangesValue, kTwoKeys, Copy},
    {"move", 3, kChangesValue, kOneKey, Move},
    {"scan", -2, kReadsAll, {}, Scan},
    {"keys", 2, kReadsAll, {}, Keys},
    {"randomkey", 1, kReadsAll, {}, RandomKey},
    {"dbsize", 1, kReadsAll, {}, DatabaseSize},
    {"flushdb", -1, kWritesAll, {}, Flush<false>},
    {"flushall", -1, kWritesAll, {}, Flush<true>},
    {"swapdb", 3, kWritesAll, {}, SwapDatabases},
});

}  // namespace

std::span<const Command> KeyCommands() { return kKeyCommands; }

}  // namespace winnow::valkey
