// Commands on strings.
#include <algorithm>

#include "doors/valkey/values.h"

namespace winnow::valkey {
namespace {

Result<const Key*> ReadString(const Call& call) {
  return call.Read(call.args[1], KeyKind::kString);
}

void SendValue(const Key* key, Reply& reply) {
  key == nullptr ? reply.Null() : reply.Bulk(key->body);
}

Result<void> PutString(const Call& call, std::string_view name, std::string_view value,
                       std::int64_t expires) {
  return call.keys.Put(call.state.db, name, {KeyKind::kString, expires, std::string(value)});
}

// The options of SET and of GETEX.
struct SetOptions {
  static Result<SetOptions> Parse(const Call& call, bool is_set) {
    constexpr std::array<std::string_view, 4> kUnits = {"EX", "PX", "EXAT", "PXAT"};
    SetOptions options;
    std::optional<std::size_t> unit;
    std::string_view time;
    for (Arguments rest = call.From(is_set ? 3 : 2); !rest.empty();) {
      const auto* const named =
          std::ranges::find_if(kUnits, [&](auto name) { return SameWord(name, rest.front()); });
      const std::size_t place = named - kUnits.begin();
      if (named != kUnits.end() && rest.size() >= 2 && !options.keeps &&
          unit.value_or(place) == place) {
        rest.Take(*named);
        unit = place;
        time = *rest.Word();
      } else if (!unit && rest.Take(is_set ? "KEEPTTL" : "PERSIST")) {
        options.keeps = true;
      } else if (is_set && !options.if_present && rest.Take("NX")) {
        options.if_absent = true;
      } else if (is_set && !options.if_absent && rest.Take("XX")) {
        options.if_present = true;
      } else if (is_set && rest.Take("GET")) {
        options.gets = true;
      } else {
        return SyntaxError();
      }
    }
    if (unit) options.time = {time, {*unit % 2 == 1, *unit >= 2}};
    return options;
  }

  [[nodiscard]] Result<std::int64_t> Expiry(const Call& call) const {
    return time ? ExpiryOf(call, time->first, time->second, true) : kNever;
  }

  std::optional<std::pair<std::string_view, TimeUnit>> time;
  bool keeps = false;  // KEEPTTL, or PERSIST.
  bool if_absent = false;
  bool if_present = false;
  bool gets = false;
};

Result<void> Get(Call& call) {
  WINNOW_ASSIGN(const Key* key, ReadString(call));
  SendValue(key, call.reply);
  return {};
}

Result<void> Set(Call& call) {
  WINNOW_ASSIGN(const SetOptions options, SetOptions::Parse(call, true));
  WINNOW_ASSIGN(const std::int64_t expires, options.Expiry(call));
  WINNOW_ASSIGN(const Key* old,
                options.gets ? ReadString(call) : call.keys.Find(call.state.db, call.args[1]));
  const bool applies = !(old != nullptr ? options.if_absent : options.if_present);
  if (options.gets) {
    SendValue(old, call.reply);
  } else {
    applies ? call.reply.Ok() : call.reply.Null();
  }
  if (!applies) return {};
  return PutString(call, call.args[1], call.args[2],
                   options.keeps && old != nullptr ? old->expires : expires);
}

template <bool kMilliseconds>
Result<void> SetExpiring(Call& call) {
  WINNOW_ASSIGN(const std::int64_t expires,
                ExpiryOf(call, call.args[2], {kMilliseconds, false}, true));
  call.reply.Ok();
  return PutString(call, call.args[1], call.args[3], expires);
}

Result<void> GetAndSet(Call& call) {
  WINNOW_TRY(Get(call));
  return PutString(call, call.args[1], call.args[2], kNever);
}

Result<void> GetAndDelete(Call& call) {
  WINNOW_TRY(Get(call));
  WINNOW_TRY(call.keys.Delete(call.state.db, call.args[1]));
  return {};
}

Result<void> GetAndExpire(Call& call) {
  WINNOW_ASSIGN(const SetOptions options, SetOptions::Parse(call, false));
  WINNOW_ASSIGN(const Key* key, ReadString(call));
  SendValue(key, call.reply);
  if (key == nullptr || (!options.time && (!options.keeps || key->expires == kNever))) return {};
  WINNOW_ASSIGN(const std::int64_t expires, options.Expiry(call));
  WINNOW_TRY(call.keys.SetExpiry(call.state.db, call.args[1], expires));
  return {};
}

Result<void> GetMany(Call& call) {
  const Strings names = call.args.subspan(1);
  WINNOW_TRY(call.keys.ReadAhead(call.state.db, names));
  call.reply.Array(names.size());
  for (const std::string_view name : names) {
    WINNOW_ASSIGN(const Key* key, call.keys.Read(call.state.db, name));
    SendValue(key != nullptr && key->kind == KeyKind::kString ? key : nullptr, call.reply);
  }
  return {};
}

template <bool kOnlyNew>
Result<void> SetMany(Call& call) {
  const Strings pairs = call.args.subspan(1);
  if (pairs.size() % 2 != 0) return call.WrongArity();
  WINNOW_TRY(CheckKeyNames(pairs, 2));
  bool applies = true;
  for (std::size_t i = 0; kOnlyNew && applies && i < pairs.size(); i += 2) {
    WINNOW_ASSIGN(const Key* key, call.keys.Find(call.state.db, pairs[i]));
    applies = key == nullptr;
  }
  for (std::size_t i = 0; applies && i < pairs.size(); i += 2)
    WINNOW_TRY(PutString(call, pairs[i], pairs[i + 1], kNever));
  kOnlyNew ? call.reply.Integer(applies ? 1 : 0) : call.reply.Ok();
  return {};
}

Result<void> Append(Call& call) {
  WINNOW_ASSIGN(const Key* key, ReadString(call));
  std::string value = key != nullptr ? key->body : "";
  call.reply.Count(value.append(call.args[2]).size());
  return call.Rewrite(call.args[1], key, KeyKind::kString, std::move(value));
}

Result<void> Length(Call& call) {
  WINNOW_ASSIGN(const Key* key, ReadString(call));
  call.reply.Count(key != nullptr ? key->body.size() : 0);
  return {};
}

Result<void> GetRange(Call& call) {
  WINNOW_ASSIGN(const std::int64_t start, IntegerOf(call.args[2]));
  WINNOW_ASSIGN(const std::int64_t end, IntegerOf(call.args[3]));
  WINNOW_ASSIGN(const Key* key, ReadString(call));
  const std::string_view value = key != nullptr ? key->body : std::string_view();
  const auto place = [&](std::int64_t index) {
    return std::max<std::int64_t>(index < 0 ? std::ssize(value) + index : index, 0);
  };
  const std::int64_t last = std::min(place(end), std::ssize(value) - 1);
  const bool is_empty = (start < 0 && end < 0 && start > end) || place(start) > last;
  call.reply.Bulk(is_empty ? "" : value.substr(place(start), last + 1 - place(start)));
  return {};
}

Result<void> SetRange(Call& call) {
  WINNOW_ASSIGN(const std::int64_t offset, IntegerOf(call.args[2]));
  if (offset < 0) return Refuse("offset is out of range");
  WINNOW_ASSIGN(const Key* key, ReadString(call));
  const std::string_view part = call.args[3];
  if (part.empty()) return Length(call);
  const std::size_t end = static_cast<std::size_t>(offset) + part.size();
  if (end > call.shared.options.request_bytes_max) {
    return Refuse("string exceeds maximum allowed size (proto-max-bulk-len)");
  }
  std::string value = key != nullptr ? key->body : "";
  value.resize(std::max(value.size(), end));
  call.reply.Count(value.replace(offset, part.size(), part).size());
  return call.Rewrite(call.args[1], key, KeyKind::kString, std::move(value));
}

template <int kSign>
Result<void> Increase(Call& call) {
  WINNOW_ASSIGN(const std::int64_t step, call.args.size() == 2 ? 1 : IntegerOf(call.args[2]));
  if (kSign < 0 && step == std::numeric_limits<std::int64_t>::min())
    return Refuse("decrement would overflow");
  WINNOW_ASSIGN(const Key* key, ReadString(call));
  WINNOW_ASSIGN(const std::int64_t old, key == nullptr ? 0 : IntegerOf(key->body));
  WINNOW_ASSIGN(const std::int64_t sum, AddIntegers(old, kSign * step));
  call.reply.Integer(sum);
  return call.Rewrite(call.args[1], key, KeyKind::kString, std::to_string(sum));
}

Result<void> IncreaseFloat(Call& call) {
  WINNOW_ASSIGN(const Key* key, ReadString(call));
  const std::optional<long double> old = key == nullptr ? 0 : ToFloat(key->body);
  const std::optional<long double> step = ToFloat(call.args[2]);
  if (!old || !step) return Refuse("value is not a valid float");
  WINNOW_ASSIGN(std::string sum, AddFloats(*old, *step));
  call.reply.Bulk(sum);
  return call.Rewrite(call.args[1], key, KeyKind::kString, std::move(sum));
}

constexpr std::array kStringCommands = std::to_array<Command>({
    {"get", 2, kReadsValue, kOneKey, Get},
    {"set", -3, Command::kWrites, kOneKey, Set},
    {"setnx", 3, Command::kWrites, kOneKey, SetMany<true>},
    {"setex", 4, Command::kWrites, kOneKey, SetExpiring<false>},
    {"psetex", 4, Command::kWrites, kOneKey, SetExpiring<true>},
    {"getset", 3, kChangesValue, kOneKey, GetAndSet},
    {"getdel", 2, kChangesValue, kOneKey, GetAndDelete},
    {"getex", -2, kChangesValue, kOneKey, GetAndExpire},
    {"mget", -2, Command::kReads, kAllKeys, GetMany},
    {"mset", -3, Command::kWrites, {1, -1, 2}, SetMany<false>},
    {"msetnx", -3, Command::kWrites, {1, -1, 2}, SetMany<true>},
    {"append", 3, kChangesValue, kOneKey, Append},
    {"strlen", 2, kReadsValue, kOneKey, Length},
    {"getrange", 4, kReadsValue, kOneKey, GetRange},
    {"substr", 4, kReadsValue, kOneKey, GetRange},
    {"setrange", 4, kChangesValue, kOneKey, SetRange},
    {"incr", 2, Command::kWrites, kOneKey, Increase<1>},
    {"decr", 2, Command::kWrites, kOneKey, Increase<-1>},
    {"incrby", 3, Command::kWrites, kOneKey, Increase<1>},
    {"decrby", 3, Command::kWrites, kOneKey, Increase<-1>},
    {"incrbyfloat", 3, Command::kWrites, kOneKey, IncreaseFloat},
});

}  // namespace

std::span<const Command> StringCommands() { return kStringCommands; }

}  // namespace winnow::valkey
