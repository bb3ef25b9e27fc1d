// Commands about the server.
#include <algorithm>

#include "doors/valkey/command.h"
#include "keyspace/glob.h"

namespace winnow::valkey {
namespace {

constexpr std::string_view kDeveloperInfo = "search.info-developer-visible";
constexpr std::string_view kSearchTimeout = "search.default-timeout-ms";

std::vector<std::pair<std::string_view, std::string>> SettingsOf(const Shared& shared) {
  const Store& store = shared.store();
  return {{"appendfsync", store.options().durability == Durability::kSync ? "always" : "everysec"},
          {"appendonly", "yes"},
          {"cluster-enabled", "no"},
          {"databases", std::to_string(keyspace::kDatabases)},
          {"maxclients", std::to_string(shared.options.connections_max)},
          {"maxmemory", std::to_string(store.runtime().memory.limit())},
          {"maxmemory-policy", "noeviction"},
          {"notify-keyspace-events", ""},
          {"proto-max-bulk-len", std::to_string(shared.options.request_bytes_max)},
          {"save", ""},
          {kSearchTimeout, std::to_string(shared.search_timeout_ms)},
          {kDeveloperInfo, shared.shows_developer_info ? "yes" : "no"},
          {"search.max-indexes", std::to_string(keyspace::kIndexesMax)},
          {"search.max-prefixes", std::to_string(keyspace::kPrefixesMax)},
          {"search.reader-threads", std::to_string(shared.options.threads)},
          {"search.writer-threads", std::to_string(shared.options.threads)},
          {"timeout", "0"}};
}

// Setting one to what it is already changes nothing, and so is allowed.
Result<void> SetConfig(Call& call, Arguments rest) {
  WINNOW_TRY(call.session.identity().Require(Role::kAdmin, "CONFIG SET"));
  const auto settings = SettingsOf(call.shared);
  bool shows = call.shared.shows_developer_info;
  std::int64_t timeout = call.shared.search_timeout_ms;
  while (!rest.empty()) {
    if (rest.Take(kDeveloperInfo)) {
      WINNOW_ASSIGN(shows, rest.Choice({"no", "yes"}));
    } else if (rest.Take(kSearchTimeout)) {
      WINNOW_ASSIGN(timeout, rest.Integer(0, std::numeric_limits<std::int32_t>::max()));
    } else {
      const std::string name = Lower(*rest.Word());
      const auto known =
          std::ranges::find(settings, name, [](const auto& setting) { return setting.first; });
      if (known == settings.end()) {
        return Refuse("Unknown option or number of arguments for CONFIG SET - '{}'", Shown(name));
      }
      if (SameWord(*rest.Word(), known->second)) continue;
      return Refuse(
          "CONFIG SET failed (possibly related to argument '{}') - it is '{}', and cannot be "
          "changed while winnow runs",
          name, known->second);
    }
  }
  call.shared.shows_developer_info = shows;
  call.shared.search_timeout_ms = timeout;
  call.reply.Ok();
  return {};
}

Result<void> Config(Call& call) {
  Arguments rest = call.From(1);
  if (rest.size() >= 3 && rest.size() % 2 == 1 && rest.Take("SET")) return SetConfig(call, rest);
  if (rest.size() < 2 || !rest.Take("GET")) {
    return Refuse(
        "unknown subcommand '{}', or wrong number of arguments for it. CONFIG has GET and SET",
        Shown(call.args[1]));
  }
  auto settings = SettingsOf(call.shared);
  std::erase_if(settings, [&](const auto& setting) {
    return std::ranges::none_of(call.args.subspan(2), [&](std::string_view pattern) {
      return keyspace::MatchesGlob(Lower(pattern), setting.first);
    });
  });
  call.reply.Map(settings.size());
  for (const auto& [name, value] : settings) {
    call.reply.Bulk(name);
    call.reply.Bulk(value);
  }
  return {};
}

void Describe(const Command* command, Reply& reply) {
  if (command == nullptr) return reply.NullArray();
  const bool writes = (command->flags & Command::kWrites) != 0;
  const bool reads = (command->flags & Command::kReads) != 0;
  reply.Array(10);
  reply.Bulk(command->name);
  reply.Integer(command->arity);
  reply.Set(writes || reads ? 1 : 0);
  if (writes || reads) reply.Simple(writes ? "write" : "readonly");
  for (const int place : {command->keys.first, command->keys.last, command->keys.step})
    reply.Integer(place);
  // Categories, tips, key specifications and subcommands.
  for (int i = 0; i < 4; ++i) reply.Set(0);
}

Result<void> KeysOf(Strings args, Reply& reply) {
  WINNOW_ASSIGN(const Command* command, ResolveCommand(args));
  const auto [first, last, step] = command->keys;
  if (first == 0) return Refuse("The command has no key arguments");
  std::vector<std::string_view> names;
  for (std::int64_t i = first; i <= (last < 0 ? std::ssize(args) + last : last); i += step)
    names.push_back(args[i]);
  reply.Bulks(names);
  return {};
}

Result<void> Commands(Call& call) {
  Arguments rest = call.From(1);
  Reply& reply = call.reply;
  const Strings names = call.args.subspan(std::min<std::size_t>(2, call.args.size()));
  std::vector<const Command*> chosen;
  for (const std::string_view name : names) chosen.push_back(FindCommand(name));
  if (names.empty()) chosen.assign(AllCommands().begin(), AllCommands().end());
  if (rest.empty() || rest.Take("INFO")) {
    reply.Array(chosen.size());
    for (const Command* command : chosen) Describe(command, reply);
  } else if (rest.Take("DOCS")) {
    std::erase(chosen, nullptr);
    reply.Map(chosen.size());
    for (const Command* command : chosen) {
      reply.Bulk(command->name);
      reply.Map(2);
      for (const std::string_view text : {"summary", "See docs/valkey.md", "group", "generic"})
        reply.Bulk(text);
    }
  } else if (names.empty() && rest.Take("COUNT")) {
    reply.Count(chosen.size());
  } else if (names.empty() && rest.Take("LIST")) {
    reply.Array(chosen.size());
    for (const Command* command : chosen) reply.Bulk(command->name);
  } else if (!names.empty() && rest.Take("GETKEYS")) {
    return KeysOf(names, reply);
  } else {
    return Refuse(
        "unknown subcommand '{}', or wrong number of arguments for it. COMMAND has COUNT, "
        "DOCS, GETKEYS, INFO and LIST",
        Shown(call.args[1]));
  }
  return {};
}

Result<void> Module(Call& call) {
  if (call.args.size() != 2 || !SameWord(call.args[1], "LIST")) {
    return Refuse("MODULE has only LIST: search and JSON are built in");
  }
  ListModules(call.reply);
  return {};
}

Result<void> NoCluster(Call& /*call*/) {
  return Refuse("This instance has cluster support disabled");
}

Result<void> ReplicationRole(Call& call) {
  call.reply.Array(3);
  call.reply.Bulk("master");
  call.reply.Integer(0);
  call.reply.Array(0);
  return {};
}

Result<void> Time(Call& call) {
  const std::int64_t micros = call.shared.clock().UnixTime() / std::chrono::microseconds(1);
  call.reply.Bulks(
      std::array{std::to_string(micros / 1'000'000), std::to_string(micros % 1'000'000)});
  return {};
}

// The log has every write, so to save is to sync it.
Result<void> Sync(Shared& shared) {
  const std::int64_t now = shared.clock().UnixMilliseconds();
  WINNOW_TRY(shared.keyspace.access().Sync());
  shared.saved_at = now;
  return {};
}

Result<void> Save(Call& call) {
  WINNOW_TRY(Sync(call.shared));
  call.reply.Ok();
  return {};
}

Result<void> SaveLater(Call& call) {
  if (call.args.size() > 2 || (call.args.size() == 2 && !SameWord(call.args[1], "SCHEDULE"))) {
    return SyntaxError();
  }
  Shared& shared = call.shared;
  ++shared.saves_running;
  shared.store().runtime().foreground.Post(shared.tasks.Guard([&shared] {
    std::ignore = Sync(shared);  // A failure stops writes, and INFO says so.
    --shared.saves_running;
  }));
  call.reply.Simple("Background saving started");
  return {};
}

Result<void> LastSave(Call& call) {
  call.reply.Integer(call.shared.saved_at / 1000);
  return {};
}

constexpr std::array kServerCommands = std::to_array<Command>({
    {"info", -1, Command::kAlone, {}, Info},
    {"config", -2, Command::kAlone, {}, Config},
    {"command", -1, 0, {}, Commands},
    {"module", -2, 0, {}, Module},
    {"cluster", -2, 0, {}, NoCluster},
    {"readonly", 1, 0, {}, NoCluster},
    {"readwrite", 1, 0, {}, NoCluster},
    {"role", 1, 0, {}, ReplicationRole},
    {"time", 1, 0, {}, Time},
    {"save", 1, Command::kForAdmins | Command::kAlone | Command::kNotInExec, {}, Save},
    {"bgsave", -1, Command::kForAdmins | Command::kAlone | Command::kNotInExec, {}, SaveLater},
    {"lastsave", 1, 0, {}, LastSave},
});

}  // namespace

// Clients turn features on by these numbers, which are those of the modules that are followed.
void ListModules(Reply& reply) {
  constexpr std::array<std::pair<std::string_view, int>, 2> kModules = {
      {{"search", 66049}, {"ReJSON", 20600}}};
  reply.Array(kModules.size());
  for (const auto& [name, version] : kModules) {
    reply.Map(2);
    reply.Bulk("name");
    reply.Bulk(name);
    reply.Bulk("ver");
    reply.Integer(version);
  }
}

std::span<const Command> ServerCommands() { return kServerCommands; }

}  // namespace winnow::valkey
