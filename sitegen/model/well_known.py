"""The data sets and models that a reader knows by name, wherever a run or folder is called after one."""

from __future__ import annotations

import re
from functools import lru_cache

# Each is a regex, in which - stands for any separator or none. Digits may follow: cifar10, sst2.
_DATA_SETS = (
    # Images
    "(?:fashion|[ekf]|med|path|derma|blood)?-mnist cifar(?:-100?(?![a-z\\d]))? svhn usps stl celeba ffhq lsun"
    " (?:tiny|mini|tiered)?-imagenet imagenette imagewoof caltech cub flowers food-101 stanford-(?:cars|dogs)"
    " aircraft dtd eurosat gtsrb omniglot office-(?:home|31) pacs domainnet cinic places365 coco voc"
    " cityscapes ade20k camvid kitti nyu(?:v2)? nuscenes visdrone mvtec market-1501 ucf hmdb kinetics"
    " oxford-(?:pets?|flowers) sun397 inaturalist cars196 waterbirds clothing1m webvision duke-mtmc msmt17"
    " cuhk03 lfw affectnet wider-face lvis bdd100k mot(?:17|20) ntu-(?:60|120) resisc45 pavia[uc]?"
    " indian-pines salinas plant-village flickr(?:8|30)k"
    " modelnet shapenet scannet fer-2013 raf-db set(?:5|14) b(?:sd)?100 urban100 manga109 div2k kodak"
    # Medicine and signals
    " isic ham10000 brats acdc kvasir busi chexpert mimic mit-bih ptb-(?:db|xl) cpsc sleep-edf deap chb-mit"
    " uci-har wisdm pamap cwru"
    # Text and speech
    " imdb yelp sst mnli snli qnli wnli qqp mrpc cola rte sts-b boolq squad conll ontonotes wikitext ptb"
    " ag-news dbpedia 20-news(?:groups)? trec enwik text8 tiny-stories (?:tiny)?-shakespeare wmt iwslt"
    " multi30k xsum cnn-(?:dm|dailymail) samsum gsm8k hotpot-qa trivia-qa librispeech timit ljspeech vctk"
    " anli xnli mmlu hellaswag winogrande piqa openbook-qa commonsense-qa truthful-qa svamp mbpp humaneval"
    " natural-questions ms-marco banking77 clinc150 atis snips go-emotions tweet-eval open-web-text"
    " aishell common-voice fleurs vox-populi ted-lium speech-commands audioset crema-d"
    " voxceleb esc-50 urbansound(?:8k)? gtzan iemocap ravdess subj mpqa"
    # Graphs and recommendation
    " cora citeseer pubmed dblp acm arxiv-year reddit flickr ppi ogb[nlg]-[a-z]+"
    " chameleon squirrel coauthor-(?:cs|physics) wiki-cs sider clintox freesolv lipophilicity yago3 nell995"
    " cornell texas wisconsin mutag"
    " proteins enzymes nci1 zinc qm9 bbbp bace tox21 esol fb15k(?:-237)? wn18(?:rr)? ml-(?:100k|\\d+m)"
    " movielens gowalla last-fm amazon-(?:books?|beauty|photo|computers) criteo avazu"
    # Time series and tables
    " ett[hm] electricity exchange-rate ili national-illness solar-energy weather traffic metr-la"
    " pems(?:-bay)? smap swat iris wine titanic covtype higgs nsl-kdd unsw cic-ids"
    # Control
    " cart-pole (?:inverted-(?:double)?)?-pendulum acrobot mountain-car(?:continuous)? frozen-lake"
    " lunar-lander(?:continuous)? bipedal-walker car-racing half-cheetah hopper walker2d humanoid ant swimmer"
    " taxi cliff-walking reacher pusher"
    " (?:breakout|pong|seaquest|qbert|space-invaders|beam-rider|enduro|ms-pacman|asterix|freeway)"
    "(?:noframeskip|deterministic)?"
    # Numbered
    " (?:task|dataset)-\\d"
)
_MODELS = (
    "(?:wide|se)?-resnex?t wrn vgg alexnet lenet googlenet inception xception densenet mobilenet shufflenet"
    " squeezenet efficientnet convnext regnet vit deit swin yolo ssd (?:faster|mask)-rcnn retinanet detr"
    " u-net deeplab segformer pspnet fcn mlp [adcr]?nn (?:bi)?-lstm (?:bi)?-gru tcn transformer mamba"
    " conformer ast wav2vec hubert whisper bert roberta distilbert albert deberta electra xlnet bart t5"
    " gcn gat gin gpt llama qwen gemma mistral pythia"
    " (?:graph)?-sage informer autoformer patchtst dlinear xgboost lightgbm catboost svm random-forest"
    " (?:logistic|linear)-regression logreg rf xgb l?gbm gbdt svr ridge lasso"
    " (?:linear)?-svc knn adaboost gradient-boosting naive-bayes decision-tree"
    " ppo sac td3 ddpg d?dqn a2c a3c trpo reinforce fedavg fedprox scaffold"
    " adamw? sgd rmsprop adagrad muon q?lora baseline ours proposed"
)
_LANGUAGE_PAIR = r"^(?:en[-_2][a-z]{2}|[a-z]{2}[-_2]en)$"
_ENVIRONMENT = r"(?<![A-Za-z\d])[A-Z][A-Za-z\d]+(?=-v0|-v\d__)"  # Maze-v0, Maze-v2__ppo; but not Net-v2
# What is predicted, where no data set is named
_PROBLEM = (
    r"(?i)(?<![a-z\d])(?:multi[-_]?class|\d+[-_]?class(?:es)?|horizon[-_]?\d+"
    r"|(?:non[-_]?)?iid|aapl|msft|tsla|googl?|amzn|nvda|btc|eth)(?![a-z\d])"
)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z]{3})")  # VggMNIST
_STARTING_POINT = re.compile(
    r"pre-?train|init|from|exclud|held.?out", re.IGNORECASE
)  # from_imagenet is no task


@lru_cache(maxsize=2)
def _any_of(names: str) -> str:
    """Return a regex for any of the names."""
    return "|".join(re.sub(r"(?<!\[a)-", "[-_]?", name) for name in names.split())


@lru_cache(maxsize=4096)
def task_in(name: str) -> str:
    """Return the one data set or task that a name holds, if any. Results on different ones do not compare."""
    pattern = rf"(?i:(?<![a-z])(?:{_any_of(_DATA_SETS)})\d*(?![a-z]))|{_LANGUAGE_PAIR}"
    names = re.findall(pattern, _HUMP.sub("_", name)) or re.findall(_ENVIRONMENT, name)
    names = names or re.findall(_PROBLEM, name)
    found = set(map(plain, names))
    return found.pop() if len(found) == 1 and not _STARTING_POINT.search(name) else ""


@lru_cache(maxsize=4096)
def model_in(name: str) -> str:
    """Return the first model or algorithm that a name holds, if any: resnet for my_ResNet18."""
    found = re.search(_model_pattern(), name)
    return plain(found[1]) if found else ""


def without_model(name: str) -> str:
    """Return val_acc for val_resnet18_acc."""
    return re.sub(rf"{_model_pattern()}[-_/ ]*", "", name, count=1).rstrip("-_/ ")


def _model_pattern() -> str:
    return rf"(?i)(?<![a-z])({_any_of(_MODELS)})(?:v?\d+[a-z]?|classifier|regressor)?(?![a-z])"


def plain(name: str) -> str:
    return re.sub(r"[-_]", "", name.lower())
