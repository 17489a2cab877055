import sys

import django

if __name__ == "__main__":
    django.setup()

    from runs.local.computing import compute

    compute(lease_id=int(sys.argv[1]), parent=int(sys.argv[2]))
