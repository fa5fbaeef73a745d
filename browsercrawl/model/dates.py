"""Recognising dates in URLs and in text, in the languages in which calendars are commonly met."""

import re

_MONTHS = """
january february march april may june july august september october november december sept
januar jänner februar märz maerz mrz mai juni juli oktober dezember
janvier février fevrier mars avril juin juillet août aout septembre octobre novembre décembre decembre janv févr juil
enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
janeiro fevereiro março marco maio junho julho setembro outubro novembro dezembro
gennaio febbraio aprile maggio giugno luglio settembre ottobre dicembre
gener febrer març maig juny juliol agost setembre desembre
januari februari maart mrt mei augustus augusti marts maj desember maret agustus
tammikuu helmikuu maaliskuu huhtikuu toukokuu kesäkuu heinäkuu elokuu syyskuu lokakuu marraskuu joulukuu
tammikuuta helmikuuta maaliskuuta huhtikuuta toukokuuta kesäkuuta heinäkuuta elokuuta syyskuuta lokakuuta
marraskuuta joulukuuta
styczeń luty marzec kwiecień czerwiec lipiec sierpień wrzesień październik listopad grudzień
stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia
leden únor březen duben květen červen červenec srpen září říjen prosinec
ledna února března dubna května června července srpna října listopadu prosince
január február március április május június július augusztus szeptember október
ianuarie februarie martie aprilie iunie iulie septembrie octombrie noiembrie decembrie
ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık
январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь
января февраля марта апреля мая июня июля августа сентября октября ноября декабря
січень лютий березень квітень травень червень липень серпень вересень жовтень листопад грудень
січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня
ιανουάριος φεβρουάριος μάρτιος απρίλιος μάιος ιούνιος ιούλιος αύγουστος σεπτέμβριος οκτώβριος νοέμβριος δεκέμβριος
يناير فبراير مارس أبريل مايو يونيو يوليو أغسطس سبتمبر أكتوبر نوفمبر ديسمبر
一月 二月 三月 四月 五月 六月 七月 八月 九月 十月 十一月 十二月
"""
_WEEKDAYS = """
monday tuesday wednesday thursday friday saturday sunday tues thur thurs
montag dienstag mittwoch donnerstag freitag samstag sonntag
lundi mardi mercredi jeudi vendredi samedi dimanche
lunes martes miércoles jueves viernes sábado domingo segunda terça quarta quinta sexta feira
lunedì martedì mercoledì giovedì venerdì sabato domenica
maandag dinsdag woensdag donderdag vrijdag zaterdag zondag
måndag tisdag onsdag torsdag fredag lördag söndag mandag tirsdag lørdag søndag
maanantai tiistai keskiviikko torstai perjantai lauantai sunnuntai
poniedziałek wtorek środa czwartek piątek sobota niedziela pondělí úterý středa čtvrtek pátek neděle
hétfő kedd szerda csütörtök péntek szombat vasárnap pazartesi salı çarşamba perşembe cuma cumartesi pazar
понедельник вторник среда четверг пятница суббота воскресенье
星期一 星期二 星期三 星期四 星期五 星期六 星期日 月曜日 火曜日 水曜日 木曜日 金曜日 土曜日 日曜日 月 火 水 木 金 土 日
월요일 화요일 수요일 목요일 금요일 토요일 일요일
"""

_NAMES = (_MONTHS + _WEEKDAYS).split()
DATE_WORDS = frozenset(_NAMES) | {name[:3] for name in _NAMES}

_YEAR = r"(?:1[6-9]|2[01])\d\d"
_MONTH = r"(?:0?[1-9]|1[0-2])"
_DATES = (
    rf"(?P<year>{_YEAR})(?:[-/._]W?\d\d?|(?:0[1-9]|1[0-2])(?:[0-3]\d)?)",  # 2024-05, 2024/5, 2024-W19, 20240501
    rf"{_MONTH}[-/._](?P<year>{_YEAR})",
    rf"(?P<year>{_YEAR})(?:&[^&]*)*?&\w*[mw]\w*=\d\d?",  # year=2024&month=5
    rf"(?<==)\d\d?&\w*y\w*=(?P<year>{_YEAR})",  # month=5&year=2024
)
_DATE_PATTERNS = [re.compile(rf"(?<![\dA-Za-z]){each}(?!\d)") for each in _DATES]
_LONE_YEAR = re.compile(rf"(?<![\dA-Za-z])(?P<year>{_YEAR})(?!\d)")


def year_in(address: str) -> re.Match[str] | None:
    """The group `year` of a date in a URL's path and query. A year alone is no date, since it may be a record's id."""
    if not (year := _LONE_YEAR.search(address)) and not re.search(r"\d{6}", address):
        return None
    if date := next(filter(None, (pattern.search(address) for pattern in _DATE_PATTERNS)), None):
        return date
    return None if DATE_WORDS.isdisjoint(re.findall(r"[^\W\d_]+", address.lower())) else year
