#!/bin/sh
exec heddle compile "$(dirname "$0")"
