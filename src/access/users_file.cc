// It goes round the FileSystem, which knows nothing of owners and permissions.
#include "access/users_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "base/ascii.h"
#include "base/bytes.h"
#include "base/descriptor.h"
#include "base/text.h"

namespace winnow {
namespace {

constexpr std::string_view kUsersHeading = "winnow users 1\n";
constexpr std::string_view kUsersEnding = "end\n";
constexpr std::size_t kUsersBytesMax = std::size_t{16} << 20;

Failure CannotDo(std::string_view action, const std::string& path) {
  return Fail(ErrorCode::kSystem, "cannot {} {}: {}", action, path,
              std::generic_category().message(errno));
}

std::string EntryOf(std::string_view name, const User& user) {
  return fmt::format("{} {} {}", name, NameOf(user.role), user.verifier.ToText());
}

std::string LineOf(std::string_view name, const User& user) {
  return fmt::format("{} {:016x}\n", EntryOf(name, user), RevisionOf(name, user));
}

// Says whether the line is one that LineOf() makes.
bool AddUser(std::string_view line, UserList& users) {
  std::array<std::string_view, 3> words;
  std::string_view rest = line;
  for (std::string_view& word : words) {
    word = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }
  const std::optional<Role> role = RoleNamed(words[1]);
  const std::optional<Verifier> verifier = Verifier::Parse(words[2]);
  if (!role || !verifier || !CheckUserName(words[0])) return false;
  const User user{*role, *verifier};
  return LineOf(words[0], user) == line && users.emplace(words[0], user).second;
}

// Under sudo it goes to the folder's owner, since that is who runs the server.
Result<void> WritePrivately(const std::string& path, std::string_view text, int folder) {
  struct stat owner{};
  ::unlink(path.c_str());
  const OwnedDescriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (file.get() < 0 || ::fstat(folder, &owner) != 0) return CannotDo("create", path);
  if (::geteuid() == 0 && ::fchown(file.get(), owner.st_uid, owner.st_gid) != 0) {
    return CannotDo("set the owner of", path);
  }
  while (!text.empty()) {
    const ssize_t put = ::write(file.get(), text.data(), text.size());
    if (put < 0) return CannotDo("write", path);
    text.remove_prefix(put);
  }
  return ::fsync(file.get()) == 0 ? Result<void>() : CannotDo("sync", path);
}

}  // namespace

// A colon would end it in HTTP's Basic, and most other marks need quoting in some client's URL.
Result<void> CheckUserName(std::string_view name) {
  const auto is_allowed = [](char c) {
    return IsLetterOrDigit(c) || c == '_' || c == '-' || c == '.' || c == '@';
  };
  if (!name.empty() && name.size() <= kUserNameBytesMax && std::ranges::all_of(name, is_allowed)) {
    return {};
  }
  return Fail(ErrorCode::kInvalidInput,
              "a user's name has 1 to {} ASCII letters, digits and the marks _ - . @",
              kUserNameBytesMax);
}

Result<void> CheckPassword(std::string_view password) {
  if (password.empty() || password.size() > kPasswordBytesMax) {
    return Fail(ErrorCode::kInvalidInput, "a password has 1 to {} bytes", kPasswordBytesMax);
  }
  if (Printable(password) == password) return {};
  return Fail(ErrorCode::kInvalidInput, "a password cannot have control characters");
}

std::string UsersPath(const std::string& data_dir) { return data_dir + "/USERS"; }

std::uint64_t RevisionOf(std::string_view name, const User& user) {
  return Hash(AsBytes(EntryOf(name, user)));
}

std::uint64_t StampOfUsers(const std::string& data_dir) {
  struct stat status{};
  if (::stat(UsersPath(data_dir).c_str(), &status) != 0) return errno == ENOENT ? 0 : errno;
  return Hash(AsBytes(std::array<std::int64_t, 5>{static_cast<std::int64_t>(status.st_ino),
                                                  status.st_size, status.st_mode,
                                                  status.st_ctim.tv_sec, status.st_ctim.tv_nsec}));
}

Result<UserList> ParseUsers(std::string_view text, std::string_view path) {
  if (!text.starts_with(kUsersHeading)) {
    return Fail(ErrorCode::kDamaged,
                "{} is damaged, or of a newer format: its first line is not '{}'", path,
                kUsersHeading.substr(0, kUsersHeading.size() - 1));
  }
  text.remove_prefix(kUsersHeading.size());
  UserList users;
  while (text != kUsersEnding) {
    const std::string_view line = text.substr(0, text.find('\n') + 1);
    if (!AddUser(line, users)) {
      return Fail(ErrorCode::kDamaged,
                  "{} is damaged at line {}; delete that line, and add its user again", path,
                  users.size() + 2);
    }
    text.remove_prefix(line.size());
  }
  return users;
}

Result<UserList> ReadUsers(const std::string& data_dir) {
  const std::string path = UsersPath(data_dir);
  const OwnedDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0 && (errno == ENOENT || errno == ENOTDIR)) return UserList();
  struct stat status{};
  if (file.get() < 0 || ::fstat(file.get(), &status) != 0) return CannotDo("read", path);
  if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    return Fail(ErrorCode::kInvalidInput, "{0} is open to other users; run: chmod 600 {0}", path);
  }
  std::string text(std::min<std::size_t>(status.st_size, kUsersBytesMax), '\0');
  if (::read(file.get(), text.data(), text.size()) < 0) return CannotDo("read", path);
  return ParseUsers(text, path);
}

Result<void> EditUsers(const std::string& data_dir,
                       const std::function<Result<void>(UserList&)>& edit) {
  const OwnedDescriptor folder(::open(data_dir.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder.get() < 0 || ::flock(folder.get(), LOCK_EX) != 0) return CannotDo("open", data_dir);
  WINNOW_ASSIGN(UserList users, ReadUsers(data_dir));
  WINNOW_TRY(edit(users));
  std::string text(kUsersHeading);
  for (const auto& [name, user] : users) text += LineOf(name, user);
  text += kUsersEnding;
  const std::string path = UsersPath(data_dir);
  WINNOW_TRY(WritePrivately(path + ".new", text, folder.get()));
  if (::rename((path + ".new").c_str(), path.c_str()) != 0) return CannotDo("replace", path);
  return ::fsync(folder.get()) == 0 ? Result<void>() : CannotDo("sync", data_dir);
}

}  // namespace winnow
