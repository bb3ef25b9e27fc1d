// Commands about the connection itself, and about the others.
#include <algorithm>

#include "doors/valkey/command.h"

namespace winnow::valkey {
namespace {

Result<void> AnswerOk(Call& call) {
  call.reply.Ok();
  return {};
}

Result<void> Ping(Call& call) {
  if (call.args.size() > 2) return call.WrongArity();
  call.args.size() == 1 ? call.reply.Simple("PONG") : call.reply.Bulk(call.args[1]);
  return {};
}

Result<void> Select(Call& call) {
  WINNOW_ASSIGN(call.state.db, DatabaseOf(call.args[1]));
  return AnswerOk(call);
}

Result<void> SetLabel(Call& call, std::string ClientRecord::* label, std::string_view what,
                      std::string_view text) {
  constexpr std::size_t kLabelBytesMax = 1024;
  if (std::ranges::any_of(text, [](char c) { return c < '!' || c > '~'; })) {
    return Refuse("{} cannot contain spaces, newlines or special characters.", what);
  }
  if (text.size() > kLabelBytesMax)
    return Refuse("{} cannot be longer than {} bytes", what, kLabelBytesMax);
  const std::scoped_lock lock(call.shared.mutex);
  call.shared.clients.at(call.session.id()).*label = text;
  return {};
}

Result<void> Hello(Call& call) {
  Arguments rest = call.From(1);
  bool is_resp3 = call.state.dialect.is_resp3;
  if (!rest.empty()) {
    const std::optional<std::int64_t> version = ToInteger(*rest.Word());
    if (!version) return Refuse("Protocol version is not an integer or out of range");
    if (version != 2 && version != 3) return Refuse("NOPROTO unsupported protocol version");
    is_resp3 = version == 3;
  }
  while (!rest.empty()) {
    if (rest.size() >= 3 && rest.Take("AUTH")) {
      WINNOW_TRY(rest.Word());  // The session has checked both.
      WINNOW_TRY(rest.Word());
    } else if (rest.size() >= 2 && rest.Take("SETNAME")) {
      WINNOW_TRY(SetLabel(call, &ClientRecord::name, "Client names", *rest.Word()));
    } else {
      return Refuse("Syntax error in HELLO option '{}'", Shown(rest.front()));
    }
  }
  call.state.dialect.is_resp3 = is_resp3;
  Reply& reply = call.reply;
  reply.Map(7);
  for (const std::string_view text : {"server", "valkey", "version"}) reply.Bulk(text);
  reply.Bulk(kValkeyVersion);
  reply.Bulk("proto");
  reply.Integer(is_resp3 ? 3 : 2);
  reply.Bulk("id");
  reply.Count(call.session.id());
  for (const std::string_view text : {"mode", "standalone", "role", "master", "modules"})
    reply.Bulk(text);
  ListModules(reply);
  return {};
}

Result<void> SetInfo(Call& call, std::string_view what, std::string_view text) {
  if (SameWord(what, "lib-ver"))
    return SetLabel(call, &ClientRecord::library_version, "lib-ver", text);
  if (!SameWord(what, "lib-name")) return Refuse("Unrecognized option '{}'", Shown(what));
  WINNOW_TRY(SetLabel(call, &ClientRecord::library, "lib-name", text));
  const std::string name = Lower(text.substr(0, text.find('(')));
  const bool is_valkey =
      name.find("glide") != std::string::npos || name.find("valkey") != std::string::npos;
  call.state.dialect.family = is_valkey ? Dialect::Family::kValkey : Dialect::Family::kRedis;
  return {};
}

// Every client, unless `ids` names some.
Result<void> ListClients(Call& call, const std::vector<std::uint64_t>& ids) {
  const Duration now = call.shared.clock().Elapsed();
  std::string text;
  const std::scoped_lock lock(call.shared.mutex);
  for (const auto& [id, client] : call.shared.clients) {
    if (!ids.empty() && std::ranges::count(ids, id) == 0) continue;
    const Identity who = client.session->activity().identity;
    if (!call.session.identity().Oversees(who)) continue;
    const bool is_own = id == call.session.id();
    text += fmt::format(
        "id={} addr={} name={} age={} flags=N db={} sub=0 psub=0 user={} resp={} lib-name={} "
        "lib-ver={}\n",
        id, client.session->client(), client.name, (now - client.since) / std::chrono::seconds(1),
        is_own ? call.state.db : client.db.load(), who.user.empty() ? "default" : who.user,
        (is_own ? call.state.dialect.is_resp3 : client.is_resp3.load()) ? 3 : 2, client.library,
        client.library_version);
  }
  call.reply.Verbatim(text);
  return {};
}

Result<void> ListSome(Call& call, Arguments rest) {
  std::vector<std::uint64_t> ids;
  if (rest.Take("TYPE")) {
    WINNOW_ASSIGN(const std::size_t type,
                  rest.Choice({"normal", "master", "replica", "slave", "pubsub"}));
    if (type != 0) ids = {0};
  } else if (rest.Take("ID")) {
    while (!rest.empty()) {
      WINNOW_ASSIGN(ids.emplace_back(), IntegerOf(*rest.Word()));
    }
  }
  return rest.empty() ? ListClients(call, ids) : SyntaxError();
}

Result<void> Kill(Call& call, Arguments rest) {
  const bool is_old_form = rest.size() == 1;
  std::optional<std::string_view> address;
  std::optional<std::uint64_t> wanted;
  bool skips_own = !is_old_form;
  while (!rest.empty()) {
    if (is_old_form || rest.Take("ADDR")) {
      WINNOW_ASSIGN(address, rest.Word());
    } else if (rest.Take("ID")) {
      WINNOW_ASSIGN(wanted, rest.Integer(1, kNever));
    } else if (rest.Take("SKIPME")) {
      WINNOW_ASSIGN(skips_own, rest.Choice({"no", "yes"}));
    } else if (rest.Take("TYPE")) {
      WINNOW_TRY(rest.Choice({"normal"}));
    } else {
      return rest.Unsupported();
    }
  }
  std::size_t killed = 0;
  const std::scoped_lock lock(call.shared.mutex);
  for (const auto& [id, client] : call.shared.clients) {
    const bool fits =
        wanted.value_or(id) == id && (!address || address == client.session->client());
    if (!fits || (skips_own && id == call.session.id())) continue;
    if (!call.session.identity().Oversees(client.session->activity().identity)) continue;
    client.session->Disconnect();
    ++killed;
  }
  if (is_old_form && killed == 0) return Refuse("No such client");
  is_old_form ? call.reply.Ok() : call.reply.Count(killed);
  return {};
}

Result<void> Client(Call& call) {
  Arguments rest = call.From(1);
  const std::size_t count = rest.size() - 1;
  if (rest.Take("LIST")) return ListSome(call, rest);
  if (count > 0 && rest.Take("KILL")) return Kill(call, rest);
  if (count == 0 && rest.Take("INFO")) return ListClients(call, {call.session.id()});
  if (count == 0 && rest.Take("ID")) {
    call.reply.Count(call.session.id());
    return {};
  }
  if (count == 0 && rest.Take("GETNAME")) {
    const std::scoped_lock lock(call.shared.mutex);
    const std::string& name = call.shared.clients.at(call.session.id()).name;
    name.empty() ? call.reply.Null() : call.reply.Bulk(name);
    return {};
  }
  if (count == 1 && rest.Take("SETNAME")) {
    WINNOW_TRY(SetLabel(call, &ClientRecord::name, "Client names", call.args[2]));
  } else if (count == 2 && rest.Take("SETINFO")) {
    WINNOW_TRY(SetInfo(call, call.args[2], call.args[3]));
  } else if (count == 0 || !IsOneOf(rest.front(), {"capa", "no-evict", "no-touch"})) {
    // Those three concern redirects and eviction, which never happen here.
    return Refuse(
        "unknown subcommand '{}', or wrong number of arguments for it. CLIENT has ID, INFO, "
        "LIST, KILL, GETNAME, SETNAME and SETINFO",
        Shown(rest.front()));
  }
  return AnswerOk(call);
}

constexpr unsigned kLogin =
    Command::kOpen | Command::kLogsIn | Command::kAlone | Command::kNotInExec;

constexpr std::array kConnectionCommands = std::to_array<Command>({
    {"ping", -1, 0, {}, Ping},
    {"echo", 2, 0, {}, Ping},
    {"select", 2, 0, {}, Select},
    {"auth", -2, kLogin, {}, AnswerOk},
    {"hello", -1, kLogin, {}, Hello},
    {"client", -2, Command::kAlone, {}, Client},
    {"quit", -1, Command::kControl | Command::kOpen, {}, nullptr},
    {"reset", 1, Command::kControl | Command::kOpen, {}, nullptr},
    {"multi", 1, Command::kControl, {}, nullptr},
    {"exec", 1, Command::kControl, {}, nullptr},
    {"discard", 1, Command::kControl, {}, nullptr},
    {"watch", -2, Command::kControl, kAllKeys, nullptr},
    {"unwatch", 1, Command::kControl, {}, AnswerOk},
});

}  // namespace

std::span<const Command> ConnectionCommands() { return kConnectionCommands; }

}  // namespace winnow::valkey
