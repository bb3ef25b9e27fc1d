#include <unistd.h>

#include "access/users_file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/password.h"
#include "io/file_system.h"
#include "store/backup_folder.h"

namespace winnow {
namespace {

Result<Verifier> NewVerifier() {
  const std::string password = ReadPassword();
  WINNOW_TRY(CheckPassword(password));
  if (::isatty(STDIN_FILENO) != 0 && ReadPassword("Once more: ") != password) {
    return Fail(ErrorCode::kInvalidInput, "the two passwords differ");
  }
  return Verifier::Of(password);
}

Result<void> ListUsers(const std::string& data_dir) {
  WINNOW_TRY(NewPosixFileSystem()->List(data_dir));
  WINNOW_ASSIGN(const UserList users, ReadUsers(data_dir));
  WINNOW_TRY(PrintLine("user\trole"));
  for (const auto& [name, user] : users) WINNOW_TRY(PrintLine("{}\t{}", name, NameOf(user.role)));
  return {};
}

}  // namespace

Result<void> UsersCommand::Run() const {
  if (data_dir.empty()) return Fail(ErrorCode::kInvalidInput, "the data folder's name is empty");
  if (::access(fmt::format("{}/{}", data_dir, kBackupListName).c_str(), F_OK) == 0)
    return IsABackup(data_dir);
  if (action == Action::kList) return ListUsers(data_dir);
  WINNOW_TRY(CheckUserName(name));
  const auto check = [&](const UserList& users) -> Result<void> {
    if (users.contains(name) != (action == Action::kAdd)) return {};
    if (action == Action::kAdd)
      return Fail(ErrorCode::kExists, "there is a user '{}' already", name);
    return Fail(ErrorCode::kNotFound, "{} has no user '{}'", data_dir, name);
  };
  // Before anyone types a password in vain.
  WINNOW_ASSIGN(const UserList known, ReadUsers(data_dir));
  WINNOW_TRY(check(known));
  std::optional<Verifier> verifier;
  if (action == Action::kAdd || action == Action::kPassword) {
    WINNOW_ASSIGN(verifier, NewVerifier());
  }
  WINNOW_TRY(NewPosixFileSystem()->CreateFolder(data_dir));
  bool is_last = false;
  WINNOW_TRY(EditUsers(data_dir, [&](UserList& users) -> Result<void> {
    WINNOW_TRY(check(users));
    if (verifier) users[name].verifier = *verifier;
    if (role) users[name].role = *role;
    if (action == Action::kRemove) users.erase(name);
    is_last = users.empty();
    return {};
  }));
  constexpr std::array<std::string_view, 5> kDone = {"", "added", "changed the password of",
                                                     "changed the role of", "removed"};
  return PrintLine(
      "{} user {}{}", kDone[static_cast<std::size_t>(action)], name,
      is_last ? "; there are none left, so from its next start the server asks for no password"
              : "");
}

}  // namespace winnow
