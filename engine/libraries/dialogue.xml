<!-- In a pixel art game, pixel_size takes the place of size, and so on. -->
<library>
  <include library="interface"/>

  <var name="dialogue_speed" value="45"/>
  <var name="dialogue_pauses" value="['.': 0.25, '!': 0.25, '?': 0.25, '…': 0.35, ',': 0.1, ';': 0.15, ':': 0.15, '—': 0.15,
                                      '。': 0.25, '！': 0.25, '？': 0.25, '、': 0.1, '，': 0.1, '؟': 0.25, '،': 0.1, '।': 0.25]"/>
  <sound name="dialogue_voice" wave="triangle" pitch="A3" seconds="0.045" volume="0.3" vary="1.5" group="voice"/>
  <control name="talk" keys="e space enter" pad="a"/>

  <!-- The script. Each call gets a copy of these routines, so they leave the work to the templates. -->

  <!-- The talk belongs to whichever waiting rule has it in a local. A rule that is running is not waiting, so it passes its own. -->
  <routine name="talk">
    <wait until="not (dialogue and in_use(dialogue))"/>
    <spawn name="dialogue" extends="dialogue_state" if="not dialogue"/>
    <let name="talk" to="dialogue"/>
    <yield/>
  </routine>

  <routine name="say">
    <var name="who" template="speaker" value=""/><var name="mood" value=""/><var name="text" type="markup"/>
    <let name="unread" to="true"/>
    <!-- It comes round again only if the rule has outlived the scene, as a traveller's does. -->
    <while that="unread">
      <call routine="talk"/><let name="talk" to="dialogue"/>
      <set name="talk.next" to="['who': who, 'mood': mood, 'wording': text, 'offers': []]"/>
      <wait until="not talk or not (talk.next or talk.reading)"/>
      <set name="unread" to="not talk"/>
    </while>
  </routine>

  <!-- The first pass over the options lists them. The next runs the chosen one, or if that is gone, has listed them anew. -->
  <routine name="ask">
    <var name="who" template="speaker" value=""/><var name="mood" value=""/><var name="text" type="markup"/>
    <let name="open" to="true"/><let name="answer" to="[]"/>
    <while that="open">
      <call routine="talk"/><let name="talk" to="dialogue"/>
      <set name="talk.asking" to="true"/><set name="talk.answer" to="answer"/><set name="talk.offers" to="[]"/>
      <yield only="option"/>
      <set name="open" to="talk != none and talk.asking"/>
      <if that="open">
        <set name="talk.asking" to="len([offer for offer in talk.offers if offer.enabled]) gt 0"/>
        <set name="talk.next" to="['who': who, 'mood': mood, 'wording': text, 'offers': talk.offers if talk.asking else []]"/>
        <wait until="not talk or not (talk.next or talk.reading)"/>
        <set name="open" to="not talk or talk.asking"/><set name="answer" to="talk.answer if talk else []"/>
      </if>
    </while>
  </routine>

  <routine name="option">
    <var name="text" type="markup"/><var name="enabled" value="true"/><var name="id" value=""/>
    <let name="talk" to="dialogue"/>
    <if that="talk and talk.asking">
      <let name="key" to="id or text(text)"/>
      <let name="answer" to="[key, len([offer for offer in talk.offers if offer.answer[0] == key])]"/>
      <add name="talk.offers" by="[['wording': text, 'enabled': enabled, 'answer': answer]]"/>
      <if that="enabled and answer == talk.answer">
        <yield/>
        <set name="talk.asking" to="false" if="talk"/>
      </if>
    </if>
  </routine>

  <!-- For tests. -->
  <routine name="skip_talk">
    <wait seconds="0"/>
    <while that="dialogue and (dialogue.next or not dialogue.options)" most="100000">
      <if that="dialogue.reading"><press key="enter"/><release key="enter"/></if>
      <wait seconds="0"/>
    </while>
  </routine>
  <routine name="answer">
    <var name="text" type="text"/>
    <call routine="skip_talk"/>
    <expect that="dialogue and text in [text(each) for each in dialogue.options]"/>
    <let name="button" to="all('dialogue_option')[index([text(each) for each in dialogue.options], text)]"/>
    <expect that="button.widget.enabled"/>
    <focus target="{button}"/><press key="enter"/><release key="enter"/><wait seconds="0"/>
  </routine>

  <template name="speaker" extends="element">
    <var name="title" value="" type="markup"/><var name="color" value="{game.ui_accent}"/>
    <var name="voice" value="dialogue_voice"/><var name="pitch" value="1"/>
    <var name="mood" value=""/><var name="moods" value="[]"/>
    <rect anchor="center"/>
    <on id="mood" event="start" if="self.mood and self.moods">
      <expect that="self.mood in self.moods"/>
      <change if="self.sprite"><sprite frame="{index(self.moods, self.mood)}"/></change>
    </on>
  </template>

  <template name="dialogue_state" layer="hud">
    <var name="who" value=""/><var name="mood" value=""/><var name="line" value=""/><var name="options" value="[]"/>
    <var name="reading" value="false"/><var name="typing" value="false"/>
    <var name="next" value="[:]"/>  <!-- a line that is not yet shown -->
    <var name="asking" value="false"/><var name="offers" value="[]"/><var name="answer" value="[]"/>
    <on event="start"><spawn extends="dialogue_screen"/></on>
    <on event="tick" if="not in_use(self)"><destroy target="dialogue_screen"/><destroy/></on>
  </template>

  <!-- The looks. -->

  <template name="dialogue_box" extends="panel">
    <rect width="{min(game.width / parent.parent.scale - 40, 900)}" height="152" padding="20" blocks="false"
          pixel_width="{min(game.width // parent.parent.scale // 2 * 2 - 8, 400)}" pixel_height="52" pixel_padding="6"/>
    <layout direction="row" gap="22" pixel_gap="6" align="center"/>
    <shape stroke="#ffffff50" stroke_width="2" pixel_stroke="#8890b8" pixel_stroke_width="1"/>
  </template>
  <template name="dialogue_portrait" extends="element">
    <rect width="112" height="112" pixel_width="40" pixel_height="40"/>
    <shape corner="12" pixel_corner="0" fill="#ffffff14"/><mask corner="12" pixel_corner="0"/>
  </template>
  <template name="dialogue_text" extends="label">
    <rect width="0" grow="1" height="100" pixel_height="38"/>
    <text size="23" line_height="1.4" lines="3" align="start" valign="top" pixel_size="10" pixel_line_height="1.2"/>
  </template>
  <template name="dialogue_title" extends="label">
    <rect anchor="top_left" offset="20 -22" height="34" padding="16 0" pixel_offset="6 -10" pixel_height="14" pixel_padding="4 0"/>
    <shape corner="10" pixel_corner="2"/><text size="19" weight="bold" fill="{game.ui_paper}" pixel_size="10" pixel_weight="regular"/>
  </template>
  <template name="dialogue_arrow" extends="element">
    <rect anchor="bottom_right" margin="18 10" pixel_margin="4 2"/>
    <shape points="-9,-6 9,-6 0,6" pixel_points="-4,-2 4,-2 0,2" fill="{game.ui_accent}"/>
    <on id="bob" event="start"><tween name="self.rect.offset" to="[0, -5]" pixel_to="[0, -2]" seconds="0.4" loop="true" pingpong="true"/></on>
  </template>
  <template name="dialogue_options" extends="list">
    <var name="most" value="6"/>  <!-- more than this many scroll -->
    <rect padding="10" pixel_padding="4 3" blocks="true"/><layout gap="4" pixel_gap="0"/><mask corner="16" pixel_corner="3"/>
    <shape corner="16" pixel_corner="3" fill="{game.ui_paper}" stroke="#ffffff50" stroke_width="4" pixel_stroke="#8890b8" pixel_stroke_width="1"/>
  </template>
  <template name="dialogue_option" extends="button">
    <var name="answer" type="list"/>
    <rect height="{none}" padding="20 8" pixel_height="{none}" pixel_padding="6 1"/><shape fill="none"/><text size="20" pixel_size="10" align="start"/>
    <on id="choose" event="click" if="dialogue.reading"><set name="dialogue.answer" to="self.answer"/><emit event="dialogue_read" target="dialogue_screen"/></on>
  </template>

  <template name="dialogue_screen" extends="element" z="10">
    <var name="speaker" type="entity"/><var name="offers" value="[]"/>
    <var name="language" value=""/>   <!-- in which the line was begun -->
    <var name="delay" value="0"/>     <!-- seconds until the next character -->
    <var name="silence" value="0"/>   <!-- seconds until the voice may sound again -->
    <rect anchor="center" cover="1 1"/><menu modal="true" allow="pause" confirm="talk"/>

    <!-- It covers the view, so a click anywhere goes on. -->
    <entity name="dialogue_button">
      <rect anchor="center" cover="1 1"/><widget/>
      <on event="click" if="event.button == 'left' and dialogue.reading and not dialogue.options">
        <if that="dialogue.typing"><set name="dialogue_words.text.shown" to="text_page_end(dialogue_words)"/>
          <else>
            <play sound="ui_move" pan="0"/>
            <emit event="dialogue_read" target="dialogue_screen" if="dialogue_words.text.shown ge text_length(dialogue_words)"/>
            <if that="dialogue_words.text.shown lt text_length(dialogue_words)"><add name="dialogue_words.text.page" by="1"/><set name="dialogue.typing" to="true"/></if>
          </else>
        </if>
      </on>
    </entity>
    <entity name="dialogue_foot" visible="false" scale="{min(game.width / 720, game.height / 600)}" pixel_scale="{max(min(game.width // 320, game.height // 180), 1)}">
      <rect anchor="bottom" width="0" height="0"/>
      <entity extends="column">
        <rect anchor="bottom" margin="20" pixel_margin="4"/><layout align="end" gap="14" pixel_gap="2"/>
        <entity name="dialogue_list" extends="dialogue_options" visible="false"/>
        <entity name="dialogue_panel" extends="dialogue_box">
          <entity name="dialogue_face" extends="dialogue_portrait"/>
          <entity name="dialogue_words" extends="dialogue_text"/>
          <entity name="dialogue_name" extends="dialogue_title"/>
          <entity name="dialogue_more" extends="dialogue_arrow"/>
        </entity>
      </entity>
    </entity>

    <on id="line" event="tick" if="dialogue.next">
      <set name="dialogue.who" to="dialogue.next['who']"/><set name="dialogue.mood" to="dialogue.next['mood']"/>
      <set name="dialogue.line" to="dialogue.next['wording']"/><set name="self.offers" to="dialogue.next['offers']"/>
      <set name="dialogue.next" to="[:]"/><set name="dialogue.reading" to="true"/>
      <destroy target="{self.speaker}"/>
      <spawn extends="{dialogue.who or 'speaker'}" parent="{dialogue_face}" as="speaker"><var name="mood" value="{dialogue.mood}"/></spawn>
      <set name="self.speaker" to="speaker"/>
      <set name="dialogue_name.text.value" to="speaker.title"/><set name="dialogue_name.shape.fill" to="speaker.color"/>
      <set name="dialogue_name.visible" to="len(speaker.title) gt 0"/>
      <set name="dialogue_face.visible" to="not not (speaker.sprite or speaker.shape or speaker.drawing or speaker.children)"/>
      <let name="portrait" to="dialogue_face.visible * (dialogue_face.rect.width + dialogue_panel.layout.gap)"/>
      <set name="dialogue_words.text.wrap" to="dialogue_panel.rect.width - 2.5 * dialogue_panel.rect.padding[0] - portrait"/>
      <set name="dialogue_words.text.value" to="dialogue.line"/><set name="dialogue_foot.visible" to="true"/>
      <emit event="dialogue_start_line" target="self"/>
    </on>
    <on id="language" event="tick" if="dialogue.reading and language_label() != self.language"><emit event="dialogue_start_line" target="self"/></on>
    <on id="start_line" event="dialogue_start_line">
      <set name="self.language" to="language_label()"/><set name="self.delay" to="0"/><set name="dialogue.typing" to="true"/>
      <set name="dialogue_words.text.page" to="0"/><set name="dialogue_words.text.shown" to="0"/>
      <call routine="dialogue_hide_options"/>
    </on>
    <on id="read" event="dialogue_read"><set name="dialogue.reading" to="false"/><call routine="dialogue_hide_options"/></on>

    <on id="type" event="tick" if="dialogue.typing">
      <let name="words" to="dialogue_words"/><let name="end" to="text_page_end(words)"/>
      <set name="words.text.shown" to="end" if="game.dialogue_speed le 0 or words.text.shown gt end"/>
      <add name="self.delay" by="-dt"/><set name="self.silence" to="max(self.silence - dt, 0)"/>
      <while that="self.delay le 0 and words.text.shown lt end">
        <let name="letter" to="text_character(words, words.text.shown)"/><add name="words.text.shown" by="1"/>
        <let name="following" to="text_character(words, words.text.shown)"/>
        <!-- Not within 3.14 or before a closing quote. Chinese and Japanese put no space after their marks. -->
        <let name="rests" to="not split(following) or letter in '。！？、，…—'"/>
        <add name="self.delay" by="1 / game.dialogue_speed + rests * get(game.dialogue_pauses, letter, 0)"/>
        <if that="self.speaker.voice and not self.silence and split(letter) and letter not in game.dialogue_pauses">
          <play sound="{self.speaker.voice}" speed="{self.speaker.pitch}" pan="0"/><set name="self.silence" to="0.06"/>
        </if>
      </while>
      <if that="words.text.shown ge end">
        <set name="dialogue.typing" to="false"/><set name="self.delay" to="0"/>
        <if that="self.offers and end == text_length(words)">
          <each of="{self.offers}" as="offer">
            <spawn extends="dialogue_option" parent="{dialogue_list}" as="button">
              <var name="answer" value="{offer.answer}"/><widget enabled="{offer.enabled}"/><text wrap="{dialogue_panel.rect.width * 0.6}"/>
            </spawn>
            <set name="button.text.value" to="offer.wording"/>
          </each>
          <let name="row" to="text_height(button) + 2 * button.rect.padding[1] + dialogue_list.layout.gap"/>
          <set name="dialogue_list.rect.height" to="round(row * (dialogue_list.most + 0.5) / 2) * 2 if len(self.offers) gt dialogue_list.most else none"/>
          <set name="dialogue.options" to="[offer.wording for offer in self.offers]"/>
          <set name="dialogue_list.visible" to="true"/><set name="dialogue_list.scroll.at" to="0"/><set name="dialogue_button.widget.focusable" to="false"/>
        </if>
      </if>
    </on>
    <on id="arrow" event="tick"><set name="dialogue_more.visible" to="dialogue.reading and not (dialogue.typing or dialogue.options)"/></on>
    <!-- The box is put away while the script does other things, but not for a moment between two lines. -->
    <on id="hide" when="not dialogue.reading"><wait until="dialogue.reading" seconds="0.15"/><set name="dialogue_foot.visible" to="dialogue.reading"/></on>
  </template>
  <routine name="dialogue_hide_options">
    <destroy target="dialogue_option"/><set name="dialogue.options" to="[]"/>
    <set name="dialogue_list.visible" to="false"/><set name="dialogue_button.widget.focusable" to="true"/>
  </routine>
</library>
