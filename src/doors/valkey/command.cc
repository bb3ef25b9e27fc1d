#include "doors/valkey/command.h"

#include <algorithm>
#include <unordered_map>

namespace winnow::valkey {
namespace {

struct AbsentFamily {
  std::string_view what;
  std::string_view names;  // With a space before and after each.
};

constexpr std::array<AbsentFamily, 10> kAbsentFamilies = {{
    {"lists",
     " lpush rpush lpushx rpushx lpop rpop llen lrange lindex lset linsert lrem ltrim lpos lmove "
     "lmpop rpoplpush blpop brpop blmove blmpop brpoplpush sort sort_ro "},
    {"sets",
     " sadd srem smembers sismember smismember scard spop srandmember smove sinter sintercard "
     "sinterstore sunion sunionstore sdiff sdiffstore sscan "},
    {"sorted sets",
     " zadd zrem zscore zmscore zincrby zcard zcount zlexcount zrange zrangestore zrevrange "
     "zrangebyscore zrevrangebyscore zrangebylex zrevrangebylex zrank zrevrank zremrangebyrank "
     "zremrangebyscore zremrangebylex zpopmin zpopmax zmpop bzpopmin bzpopmax bzmpop zrandmember "
     "zunion zunionstore zinter zintercard zinterstore zdiff zdiffstore zscan geoadd geodist "
     "geohash "
     "geopos georadius georadiusbymember geosearch geosearchstore "},
    {"streams",
     " xadd xread xreadgroup xrange xrevrange xlen xdel xtrim xack xclaim xautoclaim xpending "
     "xgroup xinfo xsetid "},
    {"pub/sub",
     " publish spublish subscribe psubscribe ssubscribe unsubscribe punsubscribe sunsubscribe "
     "pubsub "},
    {"Lua scripts and functions",
     " eval evalsha eval_ro evalsha_ro script function fcall fcall_ro "},
    {"bitmaps and HyperLogLogs",
     " setbit getbit bitcount bitpos bitop bitfield bitfield_ro pfadd pfcount pfmerge "},
    {"expiry of single fields",
     " hexpire hpexpire hexpireat hpexpireat httl hpttl hexpiretime hpexpiretime hpersist hsetex "
     "hgetex "},
    {"that search command",
     " ft.hybrid ft.alter ft.aliasadd ft.aliasdel ft.aliasupdate ft.tagvals ft.profile ft.config "
     "ft.drop ft.cursor ft.spellcheck ft.sugadd ft.sugget ft.synupdate "},
    {"that command",
     " hgetdel shutdown wait dump restore object memory monitor slowlog replicaof "},
}};

Failure Unknown(Strings args) {
  const std::string spaced = fmt::format(" {} ", Lower(Shown(args[0])));
  for (const AbsentFamily& family : kAbsentFamilies) {
    if (args[0].find(' ') != std::string_view::npos ||
        family.names.find(spaced) == std::string_view::npos)
      continue;
    return Refuse(
        "unknown command '{}': winnow does not support {}; it stores hashes, JSON and strings",
        args[0], family.what);
  }
  std::string first;
  for (std::size_t i = 1; i < args.size() && first.size() < 128; ++i)
    first += fmt::format("'{}' ", Shown(args[i]));
  return Refuse("unknown command '{}', with args beginning with: {}", Shown(args[0]), first);
}

Failure WrongArityOf(std::string_view name) {
  return Refuse("ERR wrong number of arguments for '{}' command", Lower(name));
}

}  // namespace

Result<const Key*> Call::Read(std::string_view name, KeyKind kind) const {
  WINNOW_ASSIGN(const Key* key, keys.Read(state.db, name));
  if (key == nullptr || key->kind == kind) return key;
  return Refuse("WRONGTYPE Operation against a key holding the wrong kind of value");
}

Failure Call::WrongArity() const { return WrongArityOf(args[0]); }

std::span<const Command* const> AllCommands() {
  static const std::vector<const Command*> kAll = [] {
    std::vector<const Command*> all;
    for (const auto table : {ConnectionCommands, ServerCommands, KeyCommands, StringCommands,
                             HashCommands, JsonCommands, JsonValueCommands, IndexCommands}) {
      for (const Command& command : table()) all.push_back(&command);
    }
    std::ranges::sort(all, {}, &Command::name);
    return all;
  }();
  return kAll;
}

const Command* FindCommand(std::string_view name) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, const Command*> by_name;
    for (const Command* command : AllCommands()) by_name[command->name] = command;
    return by_name;
  }();
  std::array<char, 32> lowered;  // Filled as far as it is used.
  if (name.size() > lowered.size()) return nullptr;
  std::ranges::transform(name, lowered.begin(), FoldCase);
  const auto found = kByName.find({lowered.data(), name.size()});
  return found == kByName.end() ? nullptr : found->second;
}

Result<const Command*> ResolveCommand(Strings args) {
  const Command* command = FindCommand(args[0]);
  if (command == nullptr) return Unknown(args);
  const std::int64_t count = std::ssize(args);
  if (command->arity > 0 ? count == command->arity : count >= -command->arity) return command;
  return WrongArityOf(command->name);
}

Result<Db> DatabaseOf(std::string_view text) {
  WINNOW_ASSIGN(const std::int64_t number, IntegerOf(text));
  if (number < 0 || number >= keyspace::kDatabases) return Refuse("DB index is out of range");
  return static_cast<Db>(number);
}

}  // namespace winnow::valkey
