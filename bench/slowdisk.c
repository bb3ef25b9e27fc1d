// slowdisk BACKING MOUNT MICROSECONDS shows BACKING at MOUNT until it is ended, and delays every read
// that misses the kernel's cache, as network storage does. Reads overlap. winnow_bench/disks.py
// builds and runs it.
#define FUSE_USE_VERSION 312
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fuse.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static int root;
static useconds_t delay_us;

static const char *rel(const char *path) { return path[1] ? path + 1 : "."; }
static int result(long r) { return r < 0 ? -errno : (int)r; }

static void *on_init(struct fuse_conn_info *conn, struct fuse_config *config) {
  conn->max_background = 256;
  conn->congestion_threshold = 256;
  conn->want &= ~FUSE_CAP_AUTO_INVAL_DATA;
  config->kernel_cache = 1;
  config->hard_remove = 1;
  config->attr_timeout = config->entry_timeout = 3600;
  return NULL;
}
static int on_read(const char *, char *buf, size_t size, off_t at, struct fuse_file_info *file) {
  prctl(PR_SET_TIMERSLACK, 1000);
  usleep(delay_us);
  return result(pread(file->fh, buf, size, at));
}
static int on_write(const char *, const char *buf, size_t size, off_t at, struct fuse_file_info *file) {
  return result(pwrite(file->fh, buf, size, at));
}
static int on_create(const char *path, mode_t mode, struct fuse_file_info *file) {
  int fd = openat(root, rel(path), file->flags & ~O_DIRECT, mode);
  file->fh = fd;
  return fd < 0 ? -errno : 0;
}
static int on_open(const char *path, struct fuse_file_info *file) { return on_create(path, 0600, file); }
static int on_getattr(const char *path, struct stat *st, struct fuse_file_info *file) {
  return result(file ? fstat(file->fh, st) : fstatat(root, rel(path), st, AT_SYMLINK_NOFOLLOW));
}
static int on_readdir(const char *path, void *buf, fuse_fill_dir_t fill, off_t, struct fuse_file_info *,
                      enum fuse_readdir_flags) {
  DIR *dir = fdopendir(openat(root, rel(path), O_DIRECTORY));
  if (!dir) return -errno;
  for (struct dirent *entry; (entry = readdir(dir));) fill(buf, entry->d_name, NULL, 0, 0);
  return result(closedir(dir));
}
static int on_truncate(const char *path, off_t size, struct fuse_file_info *file) {
  if (file) return result(ftruncate(file->fh, size));
  int fd = openat(root, rel(path), O_WRONLY), r = fd < 0 ? -errno : result(ftruncate(fd, size));
  close(fd);
  return r;
}
static int on_release(const char *, struct fuse_file_info *file) { return result(close(file->fh)); }
static int on_fsync(const char *, int, struct fuse_file_info *file) { return result(fsync(file->fh)); }
static int on_mkdir(const char *path, mode_t mode) { return result(mkdirat(root, rel(path), mode)); }
static int on_rmdir(const char *path) { return result(unlinkat(root, rel(path), AT_REMOVEDIR)); }
static int on_unlink(const char *path) { return result(unlinkat(root, rel(path), 0)); }
static int on_rename(const char *from, const char *to, unsigned flags) {
  return result(renameat2(root, rel(from), root, rel(to), flags));
}
static int on_statfs(const char *, struct statvfs *st) { return result(fstatvfs(root, st)); }

int main(int argc, char **argv) {
  if (argc != 4) return fprintf(stderr, "usage: slowdisk BACKING MOUNT MICROSECONDS\n"), 2;
  if ((root = open(argv[1], O_DIRECTORY)) < 0) return perror(argv[1]), 1;
  delay_us = atoi(argv[3]);
  const struct fuse_operations ops = {
      .init = on_init,       .read = on_read,       .write = on_write,       .create = on_create,
      .open = on_open,       .getattr = on_getattr, .readdir = on_readdir,   .truncate = on_truncate,
      .release = on_release, .fsync = on_fsync,     .mkdir = on_mkdir,       .rmdir = on_rmdir,
      .unlink = on_unlink,   .rename = on_rename,   .statfs = on_statfs};
  // Root's mount is for other users too, as far as the files' modes allow: PostgreSQL is not root.
  char *args[] = {argv[0], argv[2], "-f", "-o", "auto_unmount,max_threads=128,max_idle_threads=128",
                  "-o", "allow_other,default_permissions"};
  return fuse_main(geteuid() == 0 ? 7 : 5, args, &ops, NULL);
}
