#!/usr/bin/env bash
# The part of scripts/test-package that runs inside its throwaway Debian.
set -Eeuo pipefail
[[ $0 == /opt/installed.sh ]] || { echo 'Run scripts/test-package instead' >&2 && exit 2; }

export DEBIAN_FRONTEND=noninteractive HOME=/root LANG=C.UTF-8 SYSTEMD_PAGER=
readonly tools=(bash-completion fish man-db redis-tools sqlite3 zsh) file=/etc/levee/levee.toml

apt() { apt-get -qq -y --no-install-recommends "$@" >/dev/null; }

if [[ ${1:-} == download ]]; then
  apt update
  apt install --download-only /opt/levee.deb "${tools[@]}"
  exit
fi

exec &>/dev/console
trap 'echo "Failed at line $LINENO"; journalctl --unit=levee --lines=30' ERR

# gives TEXT COMMAND...: within 10 s, the command's output has that text.
gives() {
  local output deadline=$((SECONDS + 10))
  until output=$("${@:2}" 2>&1 || true) && [[ $output == *"$1"* ]]; do
    ((SECONDS < deadline)) || { echo "Expected '$1' from ${*:2}, and got: $output" && return 1; }
    sleep 0.1
  done
}

unit() { systemctl show --value --property="$1" levee; }
get() { redis-cli -p 6380 get "$1"; }
write() { runuser -u shop -- sqlite3 /srv/shop/shop.db "$1" >/dev/null; }

echo '== Installing brings all that the program needs, and starts nothing'
apt install /opt/levee.deb
levee --version
apt install "${tools[@]}"
systemctl start dbus
systemd-analyze verify levee.service
[[ $(unit UnitFileState) == disabled && $(unit ActiveState) == inactive ]]
gives 'root levee 640' stat -c '%U %G %a' $file

echo '== Started with no cache, it fails once'
systemctl start levee
gives failed unit ActiveState
[[ $(unit ExecMainStatus) == 3 && $(unit NRestarts) == 0 ]]

echo "== It serves and follows another user's SQLite file"
useradd shop
install -d -o shop -g shop /srv/shop
write "pragma journal_mode = wal; create table users (id integer primary key, name text);
       insert into users values (1, 'Ada')"
adduser --quiet levee shop
chmod -R g+w /srv/shop
chmod g+s /srv/shop
mkdir /etc/systemd/system/levee.service.d
printf '[Service]\nBindPaths=/srv/shop\n' >/etc/systemd/system/levee.service.d/override.conf
systemctl daemon-reload
runuser -u levee -- levee init /srv/shop/shop.db >>$file
install -m 600 <(echo LEVEE_TOKEN=secret) /etc/levee/environment
sed -i 's/^#admin_token/admin_token/' $file
systemd-run --quiet --pipe --uid=levee -p EnvironmentFile=-/etc/levee/environment levee check $file
systemctl enable --quiet --now levee
gives '{"id":1,"name":"Ada"}' get users:1
write "update users set name = 'Grace'"
gives '{"id":1,"name":"Grace"}' get users:1
gives LEVEE_TOKEN levee status
LEVEE_TOKEN=secret runuser -u levee -- levee status --config $file
pid=$(unit MainPID)
[[ $(stat -c %U "/proc/$pid") == levee ]]
gives $'Seccomp:\t2' cat "/proc/$pid/status"
gives 'levee 700' stat -c '%U %a' /var/lib/levee

echo '== It reloads in place'
printf '[cache.person]\nkey = "person:{id}"\nsource = "shop"\ntable = "users"\n' >>$file
systemctl reload levee
gives Grace get person:1
[[ $(unit MainPID) == "$pid" ]]

echo '== It comes back after a crash'
kill -KILL "$pid"
gives 1 unit NRestarts
gives Grace get users:1

echo '== An upgrade restarts it and keeps its file'
pid=$(unit MainPID)
apt install --reinstall /opt/levee.deb
gives Grace get person:1
[[ $(unit MainPID) != "$pid" ]]
gives 'root levee 640' stat -c '%U %G %a' $file
gives 'local        value' env LEVEE_TOKEN=secret levee explain users:1

echo '== The man page and the completions work'
gives 'keep read load off a database' man levee
# shellcheck disable=SC2016
gives --spread bash -c 'source /usr/share/bash-completion/bash_completion; __load_completion levee
  COMP_LINE="levee clear --sp" COMP_POINT=16 COMP_WORDS=(levee clear --sp) COMP_CWORD=2
  _levee; echo "${COMPREPLY[@]}"'
gives --spread fish -c 'complete -C "levee clear --sp"'
# shellcheck disable=SC2016
gives --spread zsh -c 'zmodload zsh/zpty; zpty shell zsh -f
  zpty -w shell $'\''autoload compinit; compinit -D\nlevee clear --sp\t\nexit'\''; zpty -r shell'

echo '== Removing stops it, and purging leaves nothing'
apt remove levee
[[ $(unit ActiveState) == inactive && -e $file && -d /var/lib/levee ]]
rm -r /etc/levee/environment /etc/systemd/system/levee.service.d
apt purge levee
[[ -z $(find /etc /run /usr /var/lib -name '*levee*') && $(dpkg-statoverride --list) != *levee* ]]

touch /opt/passed
