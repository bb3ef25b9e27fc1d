#include "access/users.h"

#include "access/crypto.h"

namespace winnow {
namespace {

std::string DigestOf(std::string_view password) { return crypto::Sha256(crypto::Sha256(password)); }

}  // namespace

Users::Users(std::string data_dir, Warn warn)
    : data_dir_(std::move(data_dir)),
      warn_(std::move(warn)),
      secret_(crypto::RandomBytes(crypto::kDigestBytes)) {}

Result<void> Users::Refresh() {
  if (data_dir_.empty()) return {};
  const std::scoped_lock turn(reading_mutex_);
  const std::uint64_t stamp = StampOfUsers(data_dir_);
  if (std::exchange(stamp_, stamp) == stamp) return {};
  Result<UserList> users = ReadUsers(data_dir_);
  // Whatever is wrong with the file, someone meant there to be users.
  if (!users || !users->empty()) are_required_ = true;
  // It may be for a lack of descriptors, and whoever was removed must not stay for that.
  if (!users && users.error().code != ErrorCode::kDamaged) stamp_ = ~stamp;
  if (!users) return Fail(users.error());
  decltype(entries_) entries;
  const std::scoped_lock lock(mutex_);
  for (auto& [name, user] : *users) {
    const Identity identity{name, user.role, false, RevisionOf(name, user)};
    const auto known = entries_.find(name);
    const bool is_same =
        known != entries_.end() && known->second.account.identity.revision == identity.revision;
    entries[name] = is_same ? known->second : Entry{{identity, std::move(user.verifier)}};
  }
  entries_ = std::move(entries);
  return {};
}

bool Users::RequireLogin() {
  if (are_required_) return true;
  if (const Result<void> read = Refresh(); !read) warn_(read.error().message);
  return are_required_;
}

std::size_t Users::count() const {
  const std::scoped_lock lock(mutex_);
  return entries_.size();
}

bool Users::StillHolds(const Identity& identity) const {
  if (identity.is_owner || identity.role == Role::kNone) return true;
  if (identity.user.empty()) return !are_required_;
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(identity.user);
  return found != entries_.end() && found->second.account.identity.revision == identity.revision;
}

Users::Account Users::Find(std::string_view name) {
  if (const Result<void> read = Refresh(); !read) warn_(read.error().message);
  Account unknown{{},
                  {.salt = crypto::Hmac(secret_, name).substr(0, Verifier::kSaltBytes),
                   .stored_key = secret_,
                   .server_key = secret_}};
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(name);
  return found != entries_.end() ? found->second.account : unknown;
}

std::optional<std::string> Users::KnownDigest(const Identity& identity) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(identity.user);
  if (found == entries_.end() || found->second.account.identity.revision != identity.revision) {
    return std::nullopt;
  }
  return found->second.digest;
}

std::optional<Identity> Users::Recognize(std::string_view name, std::string_view password) const {
  const std::string digest = DigestOf(password);
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end() || !crypto::AreEqual(found->second.digest.value_or(""), digest)) {
    return std::nullopt;
  }
  return found->second.account.identity;
}

std::optional<Identity> Users::Verify(std::string_view name, std::string_view password,
                                      std::string_view client) {
  const Account account = Find(name);
  // HMAC pads a key with zeros, so a password with more of them at its end would pass too.
  if (!CheckPassword(password) || !account.verifier.Accepts(password) ||
      account.identity.role == Role::kNone) {
    NoteFailure(account, client);
    return std::nullopt;
  }
  std::string digest = DigestOf(password);
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(name);
  if (found != entries_.end() &&
      found->second.account.identity.revision == account.identity.revision) {
    found->second.digest = std::move(digest);
  }
  return account.identity;
}

// A name that is unknown is left out, since it is often a password in the wrong place.
void Users::NoteFailure(const Account& account, std::string_view client) {
  ++failures_;
  const bool is_known = account.identity.role != Role::kNone;
  warn_(fmt::format("{} failed to log in: {}", client,
                    is_known ? fmt::format("wrong password for user '{}'", account.identity.user)
                             : "there is no such user"));
}

}  // namespace winnow
