// Who a connection's user is, and what that user may run.
#include "doors/valkey/session.h"

namespace winnow::valkey {
namespace {

struct Credentials {
  std::string_view user;
  std::string_view password;
};

// Unset for a HELLO that has none.
Result<std::optional<Credentials>> CredentialsIn(Strings args) {
  if (SameWord(args[0], "auth")) {
    if (args.size() > 3) return SyntaxError();
    return Credentials{args.size() == 2 ? "default" : args[1], args.back()};
  }
  for (std::size_t at = 2; at + 2 < args.size(); at += 2) {
    if (SameWord(args[at], "auth")) return Credentials{args[at + 1], args[at + 2]};
  }
  return std::nullopt;
}

}  // namespace

void Session::LogOut() {
  const bool is_open = !shared_.users.RequireLogin();
  handle_->LogIn(is_open ? Identity::Anyone() : Identity());
  if (is_open) peer_.Admit();  // Pools open connections long before they use them.
}

Result<void> Session::Permit(const Request& request) const {
  if (request.command == nullptr) return {};
  const Identity& who = handle_->identity();
  const Role needed = request.command->role();
  if (who.role >= needed) return {};
  if (who.role == Role::kNone) return Fail(ErrorCode::kDenied, "NOAUTH Authentication required.");
  return who.Deny(needed, fmt::format("'{}'", request.command->name));
}

Result<void> Session::LogIn(Strings args) {
  WINNOW_ASSIGN(const std::optional<Credentials> given, CredentialsIn(args));
  if (!given) {
    if (handle_->identity().role != Role::kNone) return {};
    return Fail(ErrorCode::kDenied,
                "NOAUTH HELLO must be called with the client already authenticated, or as HELLO "
                "<proto> AUTH <user> <password>");
  }
  Users& users = shared_.users;
  std::optional<Identity> proved;
  if (users.RequireLogin()) {
    proved = users.Recognize(given->user, given->password);
    if (!proved) {
      peer_.StepAside();
      proved = users.Verify(given->user, given->password, "Valkey client " + peer_.name());
    }
  } else if (args.size() == 2) {
    return Refuse(
        "AUTH <password> called without any password configured for the default user. Are you "
        "sure your configuration is correct?");
  } else if (given->user == "default") {  // Like Valkey's own, it takes any password.
    proved = Identity::Anyone();
  }
  if (!proved) return Refuse("WRONGPASS invalid username-password pair or user is disabled.");
  handle_->LogIn(std::move(*proved));
  peer_.Admit();
  return {};
}

}  // namespace winnow::valkey
