#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "access/users_file.h"

namespace winnow {

// A server's users, whom all its doors share. Any thread may use it.
class Users {
 public:
  using Warn = std::function<void(std::string_view message)>;

  // What a login is checked against. A name that is unknown gets a verifier too, which nothing
  // passes, so that neither the replies nor their timing tell which names there are.
  struct Account {
    Identity identity;  // With Role::kNone if it is unknown.
    Verifier verifier;
  };

  // With an empty `data_dir` there are never any.
  Users(std::string data_dir, Warn warn);

  // Reads the file if it has changed. After a failure the users are as they were, and that is
  // reported only once.
  Result<void> Refresh();
  // Once there has been a user, for good: removing the last one must not let everyone in.
  [[nodiscard]] bool are_required() const { return are_required_; }
  // The same, after a look at the file.
  bool RequireLogin();
  [[nodiscard]] std::size_t count() const;
  // Whether whoever logged in so would get the same now.
  [[nodiscard]] bool StillHolds(const Identity& identity) const;

  Account Find(std::string_view name);
  // SHA-256 twice over of the user's password, if Verify() has seen that since the server began.
  // It is never stored, since it has no salt.
  [[nodiscard]] std::optional<std::string> KnownDigest(const Identity& identity) const;
  // Quickly, but only for a password that Verify() has accepted.
  [[nodiscard]] std::optional<Identity> Recognize(std::string_view name,
                                                  std::string_view password) const;
  // `client` is for the log: "MySQL client 10.0.0.7:51234".
  std::optional<Identity> Verify(std::string_view name, std::string_view password,
                                 std::string_view client);
  void NoteFailure(const Account& account, std::string_view client);
  [[nodiscard]] std::uint64_t failures() const { return failures_; }

 private:
  struct Entry {
    Account account;
    std::optional<std::string> digest = {};
  };

  const std::string data_dir_;
  const Warn warn_;
  const std::string secret_;  // For the salts of unknown names.
  std::atomic<bool> are_required_ = false;
  std::atomic<std::uint64_t> failures_ = 0;
  std::mutex reading_mutex_;  // Taken before mutex_.
  std::uint64_t stamp_ = 0;

  mutable std::mutex mutex_;
  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace winnow
