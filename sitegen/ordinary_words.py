"""Words that an account or a machine may be called, but that mostly mean something else."""

from __future__ import annotations

import re

from sitegen.config import Config
from sitegen.metrics import Kind, Metrics

_ACCOUNTS = """admin administrator app azureuser centos debian default dev docker ec2-user git guest help
    info jovyan mail no-reply nobody noreply public root runner service shared support team ubuntu user
    users"""
_MACHINES = """ampere api client cloud cluster compute cpu cuda desktop device dgx gpu head home hopper host
    laptop linux local login machine main master minio mlflow node nvidia rank redis server tensorboard
    tesla titan tpu volta work worker www"""
_FOLDERS = """benchmark bin build cache checkpoint checkpoints code conda config corpus data dataset
    datasets demo experiment experiments huggingface job jobs lib log logs model models output outputs prod
    project projects research results run runs scratch slurm src sweep sweeps temp tmp venv wandb
    workspace"""
_TRAINING = """adam alpha attention backward base baseline batch bert best beta delta dev eval evaluation
    final flores gamma gemma gpt lamb lambda large last lion llama lora marian max mean min mistral python
    pytorch qwen ray resnet score seed small speed student sum teacher test torch train trainer training
    transformer val valid validation vit"""
_ENGLISH = "all and are can for long mark may new not old one out per set the use was will with"
_WORDS = frozenset(" ".join([_ACCOUNTS, _MACHINES, _FOLDERS, _TRAINING, _ENGLISH]).split())
# 2024-01-02, v2.1, a100, cuda0, en-nl, wmt19
_SHAPES = re.compile(
    r"v?[\d._-]+|[abhlv]\d{2,3}|(?:cuda|rank)\d+|[a-z]{2}-[a-z]{2}|(?:wmt|cifar|imagenet|coco|mnist)[\d_k-]*"
)


def is_ordinary(name: str) -> bool:
    word = name.lower()
    if len(word) < 3 or word in _WORDS or _SHAPES.fullmatch(word):
        return True
    return word.isalnum() and Metrics(Config())[word].kind is not Kind.OTHER  # loss, comet, top1
