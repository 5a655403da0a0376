<!-- Who says what, and the things that can be opened or read. -->
<library>
  <include library="dialogue"/>
  <icon name="coin" image="art/coin.png"/>

  <template name="dialogue_options"><shape stroke="#d9a066"/></template>
  <template name="dialogue_option"><shape stroke="none"/></template>

  <template name="Wren" extends="speaker"><var name="title" value="Wren"/><var name="color" value="#f28a3a"/><var name="pitch" value="1.7"/><sprite image="art/wren.png"/></template>
  <template name="Orla" extends="speaker"><var name="title" value="Old Orla"/><var name="color" value="#d9a066"/><sprite image="art/orla.png"/></template>
  <template name="Bufo" extends="speaker"><var name="title" value="Bufo"/><var name="color" value="#6fb25a"/><var name="pitch" value="0.6"/><sprite image="art/bufo.png"/></template>
  <template name="Pip" extends="speaker"><var name="title" value="Pip"/><var name="color" value="#a5ecec"/><var name="pitch" value="2.6"/><sprite image="art/pip.png"/></template>
  <template name="Queen" extends="speaker"><var name="title" value="Moth Queen"/><var name="color" value="#e08ad0"/><var name="pitch" value="1.3"/><sprite image="art/queen.png"/></template>

  <!-- Shows a bubble while the hero is near, and hears `use` when she presses `talk`. -->
  <template name="usable">
    <var name="reach" value="24"/>
    <entity name="bubble" y="-26" layer="air"><sprite image="art/bits.aseprite"/><animation clip="prompt"/></entity>
    <on event="tick"><set name="bubble.visible" to="distance(self, hero) lt self.reach and not dialogue"/></on>
    <on event="press" control="talk" if="bubble.visible" consume="true"><emit event="use" target="self"/></on>
  </template>
  <template name="villager" extends="usable">
    <sprite image="art/folk.aseprite" anchor="0.5 0.75"/><collider circle="6"/>
    <entity extends="marker"><shape fill="#a5ecec"/></entity>
  </template>

  <!-- Holds a find up for all to see. -->
  <routine name="receive">
    <var name="item" type="text"/>
    <set name="game.bag[index(game.bag, '')]" to="item"/>
    <become state="cheer" target="hero"/><play sound="fanfare"/>
    <spawn extends="item_icon" layer="air" x="{hero.x}" y="{hero.y - 24}" as="prize"><sprite frame="{game.items[item].icon}"/></spawn>
    <say text="[color=#ffd15c]{game.items[item].name}[/color]!&#10;{game.items[item].about}"/>
    <destroy target="prize"/><become state="free" target="hero"/>
  </routine>
  <routine name="give_up"><var name="item" type="text"/><set name="game.bag[index(game.bag, item)]" to="''"/></routine>

  <template name="chest" extends="usable">
    <var name="item" value=""/><var name="coins" value="0"/>
    <sprite image="art/chest.png" grid="20 22" anchor="0.5 0.75"/><collider box="16 8"/>
    <entity name="dot" extends="marker"><shape fill="#ffd15c"/></entity>
    <on event="use">
      <if that="self.item and '' not in game.bag"><say who="Wren" text="My bag is full."/>
        <else>
          <set name="self.sprite.frame" to="1"/><set name="self.reach" to="0"/><destroy target="dot"/><play sound="snip"/>
          <repeat count="{self.coins}"><spawn extends="coin" x="{self.x}" y="{self.y}"/></repeat>
          <receive item="{self.item}" if="self.item"/>
        </else>
      </if>
    </on>
  </template>

  <template name="gate" extends="usable">
    <collider/>
    <on event="use">
      <if that="'key' in game.bag"><give_up item="key"/><emit event="open" target="self"/>
        <else><say who="Wren" text="It won't budge."/></else>
      </if>
    </on>
    <on event="open">
      <set name="self.reach" to="0"/><play sound="rumble"/><set name="view.camera.shake" to="4"/><burst particles="dust" count="30" box="32 4"/>
      <tween name="self.sprite.opacity" to="0" seconds="0.5" wait="true"/><destroy/>
    </on>
  </template>

  <template name="sign" extends="usable">
    <var name="words" value="['village': 'East: Hushwood. Mind the slimes.',
                              'wood': 'A beast shows what it means to do. Roll, and nothing can touch you.',
                              'mere': 'The Cold Halls. The key is kept on the island.',
                              'crypt': 'Steel strikes a spark. Three fires open the way.']"/>
    <collider/>
    <on event="use"><say text="{self.words[scene.name]}"/></on>
  </template>

  <routine name="prologue">
    <talk>
      <wait seconds="1"/>
      <say who="Orla" text="Wren! The beacon is out. The [color=#e08ad0]Moth Queen[/color] has carried off our Flame, and no morning will come without it."/>
      <say who="Wren" text="I'm the lamplighter. I'll fetch it back."/>
      <say who="Orla" text="Then go [color=#ffd15c]east[/color], through the wood. And call on Bufo first, under the blue roof."/>
      <say text="Sword: [color=#ffd15c]{keys_of('sword')}[/color]   Roll: [color=#ffd15c]{keys_of('roll')}[/color]&#10;Bag: [color=#ffd15c]{keys_of('bag')}[/color]   Eat: [color=#ffd15c]{keys_of('eat')}[/color]&#10;Talk: [color=#ffd15c]{keys_of('talk')}[/color]"/>
    </talk>
  </routine>

  <template name="orla" extends="villager">
    <animation clip="orla"/>
    <on event="use">
      <ask who="Orla" text="What is it, little spark?">
        <option text="I have the Flame!" if="'flame' in game.bag"><say who="Orla" text="Then don't stand there hooting. To the beacon!"/></option>
        <option text="I'm hurt." if="game.health lt 8"><heal by="8"/><say who="Orla" text="There. Nettle tea mends all."/></option>
        <option text="Who is the Queen?"><say who="Orla" text="She lives under the mere, where it is always cold. She used to come and look at the beacon from the trees."/></option>
        <option text="Nothing."/>
      </ask>
    </on>
  </template>

  <template name="pip" extends="villager">
    <animation clip="pip"/>
    <state name="sad">
      <on event="use">
        <ask who="Pip" text="The slimes took my [wave]bell[/wave]! They hid it in the south of the wood.">
          <option text="Is this it?" if="'bell' in game.bag">
            <give_up item="bell"/><say who="Pip" text="[wave]Ting-a-ling![/wave] Have my boots. They're too big for me."/>
            <receive item="boots"/><become state="glad"/>
          </option>
          <option text="I'll look for it."/>
        </ask>
      </on>
    </state>
    <state name="glad"><on event="use"><say who="Pip" text="Put them on! Open your bag, and drag them across."/></on></state>
  </template>

  <template name="bufo" extends="villager">
    <animation clip="bufo"/><var name="reach" value="36"/>
    <on event="use">
      <ask who="Bufo" text="Dark out, isn't it? Splendid for trade.">
        <option text="Show me your wares."><open_menu menu="trade"/></option>
        <option text="I'm short of coins."><say who="Bufo" text="Bushes, pots and beasts are full of [icon=coin]. Not [shake]my[/shake] pots."/></option>
        <option text="Goodbye."/>
      </ask>
    </on>
  </template>

  <routine name="challenge">
    <say who="Queen" text="So warm. So bright. A hundred winters I have watched it from the trees."/>
    <say who="Wren" text="It isn't yours. The whole valley is dark!"/>
    <say who="Queen" text="Then the valley knows [shake]how I feel[/shake]."/>
    <set name="scene.song" to="'battle'"/><music sound="battle" fade="0.2"/><play sound="shriek"/>
  </routine>
  <routine name="mercy">
    <talk>
      <set name="scene.song" to="'echoes'"/><music sound="lullaby" fade="3"/><tween name="scene.ambient" to="'#9080b8'" seconds="1" wait="true"/>
      <ask who="Queen" text="Take it, then. I was only so very cold.">
        <option text="Come and sit by it with us."><set name="game.invited" to="true"/><say who="Queen" text="Nobody ever asked me."/></option>
        <option text="Stay away from Tallow."><say who="Queen" text="I shall watch from the trees."/></option>
      </ask>
      <add name="game.bag" by="['']" if="'' not in game.bag"/><receive item="flame"/>
    </talk>
    <goto scene="village" with="hero" at="from_wood" transition="iris" seconds="1.2"/><save/>
  </routine>

  <var name="invited" value="false"/>
  <template name="beacon" extends="usable">
    <var name="reach" value="28"/>
    <on event="use">
      <say who="Wren" text="Cold as a stone." if="'flame' not in game.bag"/>
      <talk if="'flame' in game.bag">
        <give_up item="flame"/><become state="cheer" target="hero"/><set name="self.reach" to="0"/>
        <tween name="view.camera.offset" to="[0, -18]" seconds="1" ease="in_out" wait="true"/>
        <spawn extends="flame" x="{self.x}" y="{self.y - 44}" z="1" scale="2"><light intensity="0.4" shadows="false"/></spawn>
        <play sound="kindle"/><play sound="fanfare"/>
        <each of="{all('lamp') + all('window') + [hero]}" as="lit"><tween name="lit.light.intensity" to="0" seconds="3"/></each>
        <tween name="scene.ambient" to="'#fff0e0'" seconds="3" wait="true"/>
        <say who="Orla" text="Good morning, lamplighter."/>
        <if that="game.invited">
          <spawn x="{self.x + 56}" y="0" z="1" as="guest"><sprite image="art/queen.aseprite"/><animation clip="idle"/></spawn>
          <tween name="guest.y" to="self.y - 44" seconds="2" ease="out" wait="true"/>
          <say who="Queen" text="Oh. It is warmer when it is shared."/>
        </if>
        <erase/><set name="status.visible" to="false"/><destroy target="minimap"/><push scene="ending" transition="dissolve" seconds="1.5"/>
      </talk>
    </on>
  </template>
</library>
