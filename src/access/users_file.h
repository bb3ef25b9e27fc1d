// The file USERS of a data folder, which only its owner may read. It is text:
//
//   winnow users 1
//   name role verifier checksum      for each user
//   end
//
// The checksum is 16 hexadecimal digits of the hash of the line before it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "access/role.h"
#include "access/verifier.h"

namespace winnow {

inline constexpr std::size_t kUserNameBytesMax = 63;
// With MySQL's masking, a longer one would not fit what one RSA block holds.
inline constexpr std::size_t kPasswordBytesMax = 200;

struct User {
  Role role = Role::kRead;
  Verifier verifier;
};
using UserList = std::map<std::string, User, std::less<>>;

Result<void> CheckUserName(std::string_view name);
Result<void> CheckPassword(std::string_view password);

std::string UsersPath(const std::string& data_dir);
// It changes whenever the user's role or password does.
std::uint64_t RevisionOf(std::string_view name, const User& user);
// It changes whenever the file does, and is 0 if there is none.
std::uint64_t StampOfUsers(const std::string& data_dir);

// `path` is for errors.
Result<UserList> ParseUsers(std::string_view text, std::string_view path);
// With no file there are none. A file that others can read or write is an error.
Result<UserList> ReadUsers(const std::string& data_dir);
// Atomically and durably, and one process at a time. The folder must exist.
Result<void> EditUsers(const std::string& data_dir,
                       const std::function<Result<void>(UserList&)>& edit);

}  // namespace winnow
